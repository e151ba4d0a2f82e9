"""Options and scenarios of WSNRouting-v0."""

import math
from collections.abc import Callable, Mapping
from statistics import NormalDist
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from wsn_gym.core.config import (
    MAX_STEPS,
    Energy,
    Length,
    NetworkConfig,
    NonNegative,
    Share,
)
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit import maths
from wsn_gym.routing.radio.k7 import read_trace
from wsn_gym.routing.radio.trace_layout import fitted_positions_m
from wsn_gym.routing.state import N_QUANTILES, SIGNALLING

Level = Annotated[float, Field(ge=-150, le=150)]
Spread = Annotated[float, Field(ge=0, le=20)]

_REFERENCE_NODES, _REFERENCE_FIELD_M, _REFERENCE_HOPS = 100, 250.0, 16
# Rounded, because the last bits come from the C library's logarithm.
_QUANTILES = np.round(
    [NormalDist().inv_cdf((k + 0.5) / N_QUANTILES) for k in range(N_QUANTILES)], 12
)
_TIMERS = (
    "trickle_min_s",
    "trickle_doublings",
    "update_period_s",
    "route_timeout_s",
    "break_after_losses",
)


class RoutingConfig(NetworkConfig):
    """The defaults are the scenario `mesh-100`."""

    scenarios: ClassVar[dict[str, dict[str, Any]]] = {
        "mesh-100": {},
        "light-100": {"packets_per_s": 1 / 60, "n_interferers": 0},
        "mobile-100": {"speed_m_per_step": (0.5, 1.5)},
    }
    action_modes: ClassVar[tuple[str, ...]] = ("costs", "next_hop", "weights")
    rewards: ClassVar[tuple[str, ...]] = ("delivery", "latency", "energy")
    protocol_options: ClassVar[tuple[str, ...]] = (
        *NetworkConfig.protocol_options,
        "signalling",
        *_TIMERS,
    )
    path_options: ClassVar[dict[str, tuple[str, ...]]] = NetworkConfig.path_options | {"links": ()}

    field_m: Length = _REFERENCE_FIELD_M
    """Side of the square field. By default it keeps the density of 100 nodes in 250 m."""
    initial_energy_j: Energy | tuple[Energy, ...] = 100.0
    """The battery: one number, or one per node."""
    action: str = "costs"
    """`costs`, `next_hop` or `weights`."""
    reward: str | Callable[..., Any] = "delivery"
    """`delivery`, `latency`, `energy`, or a function `f(before, after)`."""
    signalling: Literal["trickle", "periodic", "on_demand"] = "trickle"
    """`trickle` (as in RPL), `periodic` (DSDV) or `on_demand` (AODV)."""
    duration_s: int = Field(1000, ge=1, le=MAX_STEPS)
    """Length of an episode."""

    traffic: Literal["poisson", "periodic"] = "poisson"
    """`poisson`, or `periodic` with a random phase for each node."""
    packets_per_s: float = Field(0.3, ge=0, le=1000)
    """Readings that each node makes."""
    packet_bits: int = Field(400, ge=88, le=1016, multiple_of=8)
    """Size of a data frame, headers included."""
    queue_packets: int = Field(8, ge=1, le=1024)
    """Places in a node's queue, counting the packet being sent."""
    retries: int = Field(3, ge=0, le=15)
    """Further attempts after a frame goes unacknowledged."""
    backoff_slots: int = Field(2, ge=1, le=8)
    """A frame waits from 1 to this many 5 ms slots. The limit doubles with each failure."""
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
    """The noise floor."""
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
    """Trickle's shortest interval."""
    trickle_doublings: int = Field(6, ge=0, le=30)
    """How often the interval may double."""
    update_period_s: float = Field(15.0, ge=1, le=1e9)
    """Time between a node's full updates, under `periodic`."""
    route_timeout_s: NonNegative = 300.0
    """An unused route lapses after this, under `on_demand`."""
    break_after_losses: int = Field(6, ge=1, le=1000)
    """Packets lost in a row after which a node gives a neighbour up."""

    @classmethod
    def _fill(cls, values: dict[str, Any], given: Mapping[str, Any]) -> None:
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
        side_m = (
            derived.get("field_m", self.field_m) if drawn else np.ptp(self.layout, axis=0).max()
        )
        derived["n_interferers"] = min(
            round(self.n_interferers * np.square(side_m / _REFERENCE_FIELD_M)), 1000
        )
        if drawn:
            derived["sink"] = (side_m / 2, 0.0)
        return {name: value for name, value in derived.items() if name not in given}

    def _check(self) -> None:
        super()._check()
        if 0 < self.packets_per_s < 1e-9:
            raise InputError("packets_per_s must be 0, or at least 1e-9.")
        if self.links is None and "sink_node" in self._given:
            raise InputError("sink_node names a node of a link trace, but links is not given.")
        if self.links is not None:
            modelled = ["fading_db", "fading_s", "jitter_db"]
            if not self.n_interferers:  # their signals still follow the channel model
                modelled += ["loss_at_1m_db", "path_loss_exponent", "shadowing_db"]
            for name in self._given.keys() & modelled:
                raise InputError(f"{name} has no effect on measured links. Leave it out.")
            if self.n_nodes != (count := read_trace(self.links).n_nodes - 1):
                raise InputError(
                    f"The link trace has {count} nodes beside the sink, not {self.n_nodes}."
                )
            if self.speed_range_m[1]:
                raise InputError(
                    "Measured links cannot follow moving nodes. Leave out links or the speed."
                )

    def interface(self) -> dict[str, Any]:
        timers = {name: getattr(self, name) for name in _TIMERS if name in self._given}
        return super().interface() | {"signalling": self.signalling, **timers}

    def identity(self) -> str:
        return super().identity() + (read_trace(self.links).digest if self.links else "")

    def settings(self) -> dict[str, Any]:
        own = "packets_per_s queue_packets retries backoff_slots hop_limit listening_share"
        own += " path_loss_exponent fading_s n_interferers interferer_stay_s trickle_min_s"
        own += " update_period_s route_timeout_s break_after_losses"
        spreads_db = np.array([self.shadowing_db, self.fading_db, self.jitter_db])
        # A link matters if lucky fading can lift it to where frames start to get through.
        faintest_dbm = self.noise_dbm - 2 - 1.5 * math.hypot(self.fading_db, self.jitter_db)
        reach_db = 2.5 * self.shadowing_db - self.loss_at_1m_db - faintest_dbm
        return (
            super().settings()
            | {name: getattr(self, name) for name in own.split()}
            | self._trace_settings()
            | {
                "max_steps": self.duration_s,
                "signalling": SIGNALLING.index(self.signalling),
                "periodic_traffic": self.traffic == "periodic",
                "frame_bytes": self.packet_bits // 8,
                "gain_at_1m": maths.from_db(-self.loss_at_1m_db),
                "spread_gains": maths.from_db(np.outer(spreads_db, _QUANTILES)),
                "floor_mw": maths.from_db(self.noise_dbm),
                "faintest_gain": maths.from_db(faintest_dbm),
                "reach_m2": maths.from_db(2 * reach_db / self.path_loss_exponent),
                "carrier_sense_mw": maths.from_db(self.carrier_sense_dbm),
                "interferer_mw": maths.from_db(self.interferer_dbm),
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
