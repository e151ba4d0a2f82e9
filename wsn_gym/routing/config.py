"""Options and scenarios of WSNRouting-v0."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, ValidationError

from wsn_gym.core.config import NetworkConfig
from wsn_gym.core.quantities import MAX_STEPS, Energy, Length, NonNegative, Share
from wsn_gym.inputs.errors import InputError, describe, unknown
from wsn_gym.inputs.files import read_toml
from wsn_gym.inputs.options import names_file
from wsn_gym.jit import maths
from wsn_gym.physics.streams import NORMAL_QUANTILES
from wsn_gym.routing.radio.k7 import read_trace
from wsn_gym.routing.radio.profiles import PROFILES, RadioProfile
from wsn_gym.routing.radio.trace_layout import fitted_positions_m
from wsn_gym.routing.state import ADVERT, NEGLIGIBLE, PROBE, SIGNALLING

Level = Annotated[float, Field(ge=-150, le=150)]
Load = Annotated[float, Field(ge=0, le=1000)]
Spread = Annotated[float, Field(ge=0, le=20)]

_REFERENCE_NODES, _REFERENCE_FIELD_M, _REFERENCE_HOPS = 100, 250.0, 16
_TIMERS = (
    "trickle_min_s",
    "trickle_doublings",
    "update_period_s",
    "route_timeout_s",
    "break_after_losses",
    "objective_function",
)
_LIFETIME = {
    "initial_energy_j": 2,
    "end": "first_death",
    "duration_s": 10_000,
    "reward": "lifetime",
}
_CONTIKI_TRICKLE = {"trickle_min_s": 4.096, "trickle_doublings": 8}
# The bytes of an advert, a request, a probe, a no-path, a DAO and a filler.
_SIGNALLING_BYTES = {
    "trickle": (96, 26, 0, 0, 0, 0),
    "periodic": (119, 26, 0, 0, 0, 119),
    "on_demand": (37, 41, 0, 0, 0, 0),
    "rpl": (96, 26, 102, 85, 85, 0),
    "none": (0, 26, 0, 0, 0, 0),
}
_ENERGY_NEWS_BYTES = 8


class RoutingConfig(NetworkConfig):
    """The defaults are the scenario `mesh-100`."""

    scenarios: ClassVar[dict[str, dict[str, Any]]] = {
        "mesh-100": {},
        "light-100": {"packets_per_s": 1 / 60, "n_interferers": 0},
        "mobile-100": {"speed_m_per_step": (0.5, 1.5)},
        "lifetime-100": {**_LIFETIME, "n_interferers": 0},
        "lifetime-jammed-100": _LIFETIME,
    }
    action_modes: ClassVar[tuple[str, ...]] = ("costs", "next_hop", "weights", "ranks", "parents")
    rewards: ClassVar[tuple[str, ...]] = ("delivery", "latency", "energy", "lifetime")
    protocol_options: ClassVar[tuple[str, ...]] = (
        *NetworkConfig.protocol_options,
        "signalling",
        *_TIMERS,
    )
    path_options: ClassVar[dict[str, tuple[str, ...]]] = NetworkConfig.path_options | {
        "links": (),
        "radio": tuple(PROFILES),
    }

    field_m: Length | tuple[Length, Length] = _REFERENCE_FIELD_M
    """Side of the square field, or its (width, height). By default it keeps the density of 100
    nodes in 250 m."""
    initial_energy_j: Energy | tuple[Energy, ...] = 100.0
    """The battery: one number, or one per node."""
    action: str = "costs"
    """`costs`, `ranks`, `next_hop`, `parents` or `weights`."""
    reward: str | Callable[..., Any] = "delivery"
    """`delivery`, `latency`, `energy`, `lifetime`, or a function `f(before, after)`."""
    signalling: Literal["trickle", "rpl", "periodic", "on_demand", "none"] = "trickle"
    """`trickle` (our idealised RPL), `rpl` (Contiki-NG's RPL-classic), `periodic` (DSDV) or
    `on_demand` (AODV). Under the action `parents` it is `none`."""
    duration_s: int = Field(1000, ge=1, le=MAX_STEPS)
    """The longest that an episode lasts."""
    end: Literal["last_death", "first_death"] = "last_death"
    """`last_death` or `first_death`: which one ends an episode early. With `first_death`, the score
    is the readings delivered less twice those lost, per node."""
    radio: str | RadioProfile = "cc2420"
    """`cc2420`, `cc2538`, `nrf52840`, or your own table, as a dict or a TOML file."""

    traffic: Literal["poisson", "periodic"] = "poisson"
    """`poisson`, or `periodic` with a random phase for each node."""
    packets_per_s: Load | tuple[Load, ...] = 0.3
    """Readings that a node makes: one number, or one per node."""
    packet_bits: int = Field(400, ge=88, le=1016, multiple_of=8)
    """Size of a data frame, headers included."""
    queue_packets: int = Field(8, ge=1, le=1024)
    """Places in a node's queue, counting the packet being sent."""
    retries: int = Field(3, ge=0, le=15)
    """Further attempts after a frame goes unacknowledged."""
    min_backoff_exponent: int = Field(3, ge=0, le=8)
    """A frame first waits from 0 to 2 to this power, less 1, periods of 320 µs."""
    max_backoff_exponent: int = Field(5, ge=0, le=8)
    """The exponent grows by 1 for each busy channel, up to this."""
    hop_limit: int = Field(_REFERENCE_HOPS, ge=1, le=30_000)
    """Hops that a packet may make. By default it grows with the root of `n_nodes` above 100."""
    listening_share: Share = 0.01
    """Share of idle time with the receiver on."""

    loss_at_1m_db: Level = 40.0
    """Path loss at 1 m, and nearer."""
    path_loss_exponent: float = Field(3.0, ge=1, le=8)
    """Loss grows by ten times this, in dB, for each tenfold distance."""
    shadowing_db: Spread = 4.0
    """Standard deviation of each link's lasting loss."""
    fading_db: Spread = 2.0
    """Standard deviation of each link's slow fading."""
    fading_s: int = Field(20, ge=1, le=MAX_STEPS)
    """How long a link's fading holds."""
    jitter_db: Spread = 1.5
    """Standard deviation of each frame's strength."""
    noise_dbm: Level = -95.0
    """The noise floor. By default it is the sensitivity of the `radio`."""
    carrier_sense_dbm: Level = -77.0
    """A node that hears this much holds its frame back."""
    n_interferers: int = Field(2, ge=0, le=1000)
    """Outside transmitters. By default a scenario keeps their density."""
    interferer_dbm: Level = 0.0
    """Their power."""
    interferer_stay_s: int = Field(30, ge=1, le=MAX_STEPS)
    """How long each stays before it moves elsewhere."""
    links: str | None = None
    """A k7 trace to replay in place of the channel model. It sets `n_nodes`."""
    sink_node: int = Field(0, ge=0)
    """Which of the trace's nodes is the sink."""

    trickle_min_s: float = Field(1.0, ge=1, le=1e9)
    """Trickle's shortest interval. Under `rpl` the default is 4.096."""
    trickle_doublings: int = Field(6, ge=0, le=30)
    """How often the interval may double. Under `rpl` the default is 8."""
    update_period_s: float = Field(15.0, ge=1, le=1e9)
    """Time between a node's full updates, under `periodic`."""
    route_timeout_s: NonNegative = 300.0
    """An unused route lapses after this, under `on_demand`."""
    break_after_losses: int = Field(6, ge=1, le=1000)
    """Packets lost in a row after which a node gives a neighbour up. `rpl` goes by ETX instead."""
    objective_function: Literal["mrhof", "of0"] = "mrhof"
    """`mrhof` or `of0`, under `rpl`."""

    @classmethod
    def _fill(cls, values: dict[str, Any], given: Mapping[str, Any]) -> None:
        super()._fill(values, given)
        if names_file(values.get("radio"), PROFILES):
            values["radio"] = read_toml(Path(values["radio"]))
        if isinstance(radio := values.get("radio"), str) and radio not in PROFILES:
            raise unknown("radio", radio, PROFILES)
        if isinstance(radio, Mapping):
            try:
                values["radio"] = RadioProfile(**radio)
            except ValidationError as error:
                raise InputError(describe(error, "entry of the radio's table")) from None
        if isinstance(values.get("links"), str):
            trace, sink = read_trace(values["links"]), values.get("sink_node", 0)
            if sink not in range(trace.n_nodes):
                raise InputError(f"sink_node must be from 0 to {trace.n_nodes - 1}, not {sink!r}.")
            points_m = fitted_positions_m(trace).tolist()
            values.setdefault("sink", points_m.pop(sink))
            values.setdefault("layout", points_m)
            values["n_interferers"] = given.get("n_interferers", 0)

    def _derived(self, given: Mapping[str, Any]) -> dict[str, Any]:
        growth, drawn = self.n_nodes / _REFERENCE_NODES, isinstance(self.layout, str)
        derived: dict[str, Any] = {
            "hop_limit": math.ceil(_REFERENCE_HOPS * math.sqrt(max(growth, 1)))
        }
        if drawn and "field_m" not in given:
            derived["field_m"] = _REFERENCE_FIELD_M * math.sqrt(growth)
        if drawn:
            sides_m = np.broadcast_to(derived.get("field_m", self.field_m), 2)
        else:
            sides_m = np.full(2, np.ptp([point[:2] for point in self.layout], axis=0).max())
        fields = np.prod(sides_m / _REFERENCE_FIELD_M)
        derived["n_interferers"] = min(round(self.n_interferers * fields), 1000)
        derived["noise_dbm"] = self.profile.sensitivity_dbm
        if self.action == "parents":
            derived["signalling"] = "none"
        if self.signalling == "rpl":
            derived |= _CONTIKI_TRICKLE
        if drawn:
            derived["sink"] = (float(sides_m[0]) / 2, 0.0)
        return {name: value for name, value in derived.items() if name not in given}

    def _check(self) -> None:
        super()._check()
        if (self.action == "parents") != (self.signalling == "none"):
            raise InputError(
                f"action={self.action!r} cannot run with signalling={self.signalling!r}. Nothing "
                "is signalled under action='parents', and every other action needs tables."
            )
        if self.min_backoff_exponent > self.max_backoff_exponent:
            raise InputError("min_backoff_exponent must not be above max_backoff_exponent.")
        self._check_per_node("packets_per_s")
        if any(0 < load < 1e-9 for load in np.ravel(self.packets_per_s)):
            raise InputError("packets_per_s must be 0, or at least 1e-9.")
        if self.links is None and "sink_node" in self._given:
            raise InputError("sink_node names a node of a link trace, but links is not given.")
        if self.links is not None:
            for name in self._given.keys() & self._replaced_by_links():
                raise InputError(f"{name} has no effect on measured links. Leave it out.")
            if self.n_nodes != (count := read_trace(self.links).n_nodes - 1):
                raise InputError(
                    f"The link trace has {count} nodes beside the sink, not {self.n_nodes}."
                )
            if self.speed_range_m[1]:
                raise InputError(
                    "Measured links cannot follow moving nodes. Leave out links or the speed."
                )

    def _replaced_by_links(self) -> set[str]:
        modelled = {"fading_db", "fading_s", "jitter_db"}
        if self.n_interferers:  # their signals still follow the channel model
            return modelled
        return modelled | {"loss_at_1m_db", "path_loss_exponent", "shadowing_db"}

    def idle_options(self) -> set[str]:
        idle = super().idle_options() | (self._replaced_by_links() if self.links else {"sink_node"})
        return idle if self.n_interferers else idle | {"interferer_dbm", "interferer_stay_s"}

    @property
    def profile(self) -> RadioProfile:
        """The table of the radio."""
        return PROFILES[self.radio] if isinstance(self.radio, str) else self.radio

    def interface(self) -> dict[str, Any]:
        timers = {name: getattr(self, name) for name in _TIMERS if name in self._given}
        return super().interface() | {"signalling": self.signalling, **timers}

    def identity(self) -> str:
        return super().identity() + self.end + (read_trace(self.links).digest if self.links else "")

    def settings(self) -> dict[str, Any]:
        own = "queue_packets retries hop_limit listening_share"
        own += " path_loss_exponent n_interferers interferer_stay_s trickle_min_s"
        own += " update_period_s route_timeout_s break_after_losses"
        own += " min_backoff_exponent max_backoff_exponent"
        full_dbm, tells_energy = self.profile.full_dbm, self.action == "ranks"
        sizes = [self.packet_bits // 8, *_SIGNALLING_BYTES[self.signalling]]
        for kind in (ADVERT, PROBE) if tells_energy else ():
            sizes[kind] += _ENERGY_NEWS_BYTES
        spreads_db = np.array([self.shadowing_db, self.fading_db, self.jitter_db])
        # A link matters if lucky fading can lift it to where frames start to get through.
        faintest_dbm = self.noise_dbm - 3 - 1.5 * math.hypot(self.fading_db, self.jitter_db)
        reach_db = full_dbm + 2.5 * self.shadowing_db - self.loss_at_1m_db - faintest_dbm
        interfering_db = full_dbm - self.loss_at_1m_db - self.noise_dbm - maths.to_db(NEGLIGIBLE)
        return (
            super().settings()
            | {name: getattr(self, name) for name in own.split()}
            | self._trace_settings()
            | self.profile.settings()
            | {
                "max_steps": self.duration_s,
                "packets_per_s": self.packets_per_s,
                "mean_packets_per_s": np.mean(self.packets_per_s),
                "signalling": SIGNALLING.index(self.signalling),
                "periodic_traffic": self.traffic == "periodic",
                "frame_sizes": sizes,
                "frame_slots": 2 ** (8 * self.n_nodes + 32).bit_length(),
                "event_slots": self.n_nodes + 2,
                "ends_at_first_death": self.end == "first_death",
                "names_entries": self.action == "next_hop",
                "tells_energy": tells_energy,
                "uses_of0": self.objective_function == "of0",
                "fadings_per_s": 1 / self.fading_s,
                "gain_at_1m": maths.from_db(full_dbm - self.loss_at_1m_db),
                "spread_gains": maths.from_db(np.outer(spreads_db, NORMAL_QUANTILES)),
                "floor_mw": maths.from_db(self.noise_dbm),
                "faintest_gain": maths.from_db(faintest_dbm),
                "reach_m2": maths.from_db(2 * reach_db / self.path_loss_exponent),
                "interfering_m2": maths.from_db(
                    2 * max(reach_db, interfering_db) / self.path_loss_exponent
                ),
                "carrier_sense_mw": maths.from_db(self.carrier_sense_dbm),
                "interferer_share": maths.from_db(self.interferer_dbm - full_dbm),
                "trickle_max_s": self.trickle_min_s * 2**self.trickle_doublings,
            }
        )

    def _trace_settings(self) -> dict[str, Any]:
        if self.links is None:
            return {"n_traced": 0, "n_reports": 0}
        trace = read_trace(self.links)
        n, sink = trace.n_nodes, self.sink_node
        place = np.insert(np.arange(n - 1), sink, n - 1)  # the sink goes last
        source, target = np.divmod(trace.link, n)
        return {
            "n_traced": n,
            "n_reports": len(trace.link),
            "report_time_s": trace.time_s,
            "report_link": np.column_stack([place[source], place[target]]),
            "report_value": np.column_stack([maths.from_db(trace.rssi_dbm), trace.pdr]),
        }
