"""Options and scenarios of WSNCluster-v0."""

import math
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from wsn_gym.clustering.rules import RELAYING
from wsn_gym.core.config import NetworkConfig
from wsn_gym.core.quantities import MAX_STEPS, Length, NonNegative, Positive, Share
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.jit import maths
from wsn_gym.jit.rows import Array
from wsn_gym.physics.paths import BLOCK, count_blocks
from wsn_gym.physics.radio import Radio

_TWO_SLOPE = {"free_space_j_per_bit_m2": 10e-12, "multipath_j_per_bit_m4": 1.3e-15}
_TIERS = {"battery_tiers": ((0.25, 0.7), (0.5, 0.2), (1.0, 0.1))}
_HARVEST_STRETCH = 10
_USUAL_RELAYING = {"relays": "forward", "tree": "fuse"}


class ClusterConfig(NetworkConfig):
    """The defaults are the scenario `field-200`."""

    scenarios: ClassVar[dict[str, dict[str, Any]]] = {
        "field-200": {},
        "leach-2000": {"field_m": 50, "sink": (25, 150), "packet_bits": 2000},
        "far-sink": {"field_m": 100, "sink": (50, 175), **_TWO_SLOPE},
        "three-tier": {"field_m": 300, **_TIERS, **_TWO_SLOPE},
        "edge-400": {"field_m": 400, "sink": (200, 400), **_TWO_SLOPE},
        "hetero-1000": {"n_nodes": 500, "field_m": 1000, **_TIERS, **_TWO_SLOPE},
        "two-sinks": {"sink": ((50, 100), (150, 100))},
        "mobile-sink": {"sink_speed_m_per_step": 10},
    }
    most_sinks: ClassVar[int] = 1000
    action_modes: ClassVar[tuple[str, ...]] = ("heads", "tree", "weights", "discrete", "relays")
    rewards: ClassVar[tuple[str, ...]] = ("shaped", "lifetime", "delivery", "survival", "thrift")
    protocol_options: ClassVar[tuple[str, ...]] = (*NetworkConfig.protocol_options, "relaying")

    action: str = "heads"
    """`heads`, `relays`, `tree`, `weights` or `discrete`."""
    relaying: str = "none"
    """The track: `none`, `forward` or `fuse`. The default is `forward` for the action `relays`,
    `fuse` for `tree`, and otherwise `none`."""
    range_m: Length | None = None
    """The longest link. A packet that is sent farther is paid for, and lost."""
    sink_speed_m_per_step: NonNegative = 0.0
    """How far the sink can move after a round. Above 0, the action ends with two entries that
    steer it."""
    reward: str | Callable[..., Any] = "shaped"
    """`shaped`, `lifetime`, `delivery`, `survival`, `thrift`, or a function `f(before, after)`."""
    end: Literal["first_death", "last_death"] = "first_death"
    """`first_death` or `last_death`: which one ends an episode. With `first_death`, so does a
    reading that is out of range."""
    max_rounds: int | None = Field(None, ge=1, le=MAX_STEPS)
    """Truncate after this round. By default, after the longest that a battery can last.
    With harvesting or events that may be for ever, so it is at most ten times as long, plus one
    day."""
    packet_bits: int = Field(4000, ge=1, le=10**9)
    """Size of a reading."""
    control_bits: int = Field(0, ge=0, le=10**9)
    """Size of an advertisement, join or schedule message. 0 makes set-up free."""
    fusion_ratio: Share = 0.0
    """Share of what a head receives that it still sends on. 0 fuses all into its own packet."""
    electronics_j_per_bit: Positive = 50e-9
    """E_elec, paid to send and to receive."""
    aggregation_j_per_bit: NonNegative = 5e-9
    """E_da, paid by a head for each packet it fuses."""
    free_space_j_per_bit_m2: NonNegative = 100e-12
    """The amplifier's d² slope."""
    multipath_j_per_bit_m4: NonNegative = 0.0
    """The amplifier's d⁴ slope, in force where it is the larger. 0 gives a single slope."""

    def _derived(self, given: Mapping[str, Any]) -> dict[str, Any]:
        usual = _USUAL_RELAYING.get(self.action, "none")
        return super()._derived(given) | {"relaying": given.get("relaying", usual)}

    def _check(self) -> None:
        super()._check()
        if self.relaying not in RELAYING:
            raise unknown("relaying", self.relaying, RELAYING)
        if (self.action, self.relaying) == ("relays", "none"):
            raise InputError(
                "action='relays' sends through other heads, which relaying='none' forbids. "
                "Use relaying='forward', or action='heads'."
            )
        if self.steers and len(self.site.sinks_m) > 1:
            raise InputError("Only a single sink can be steered. Use events to move several.")

    @property
    def steers(self) -> bool:
        return self.sink_speed_m_per_step > 0

    def forbids(self, needed: Mapping[str, Any]) -> dict[str, Any]:
        lacking, rules = self.lacks(needed), [*RELAYING]
        if lacking.get("relaying") in rules[: rules.index(self.relaying)]:
            del lacking["relaying"]
        return lacking

    def interface(self) -> dict[str, Any]:
        return super().interface() | {"relaying": self.relaying}

    @property
    def radio(self) -> Radio:
        return Radio(
            self.packet_bits,
            self.electronics_j_per_bit,
            self.aggregation_j_per_bit,
            self.free_space_j_per_bit_m2,
            self.multipath_j_per_bit_m4,
            self.range_m or math.inf,
        )

    @property
    def battery_rounds(self) -> int:
        """A round by which the largest battery is spent, however cheap its rounds."""
        return math.ceil(min(self.batteries_j.max() / self.radio.rx_j + 1, MAX_STEPS))

    @property
    def round_limit(self) -> int:
        charged = _HARVEST_STRETCH * self.battery_rounds if self.has_events else 0
        return self.max_rounds or min(max(self.unaided_rounds, charged), MAX_STEPS)

    @property
    def unaided_rounds(self) -> int:
        """The time limit, if there were no events."""
        if self.max_rounds or not self.harvests:
            return self.max_rounds or self.battery_rounds
        # Half a sine by day averages to 1/π of noon. A battery may also end on a whole day's gain.
        noon_j, sunlight = float(np.max(self.harvest_j_per_step)), self.sunlight
        mean_j = noon_j * sunlight.mean() if len(sunlight) else noon_j / math.pi
        gain = min(mean_j / self.radio.rx_j, 1 - 1 / _HARVEST_STRETCH)
        day_steps = len(sunlight) * self.harvest_row_steps or self.day_steps
        longest = _HARVEST_STRETCH * self.battery_rounds if len(sunlight) else day_steps
        return min(round(self.battery_rounds / (1 - gain)) + min(day_steps, longest), MAX_STEPS)

    @property
    def typical_round_j(self) -> float:
        """An estimate of a node's mean cost in a round, at the best share of random heads."""
        return float(self._cost_by_head_share()[1].min())

    @property
    def typical_head_share(self) -> float:
        """The share of heads at which that estimate is least."""
        shares, costs_j = self._cost_by_head_share()
        return float(shares[costs_j.argmin()])

    def _cost_by_head_share(self) -> tuple[Array, Array]:
        radio, area = self.radio, self.area
        points_m = self.fixed_positions_m
        if points_m is None:
            points_m = self.spread_out("grid", 400)
        direct_j = radio.tx_j(self.site.to_sink_m(points_m)).mean()
        heads = maths.geometric_steps(1, self.n_nodes, 100)
        # Mean squared distance to the nearest of so many random points, in a plane or on a line.
        to_head_m2 = np.maximum(
            area.width_m * area.height_m / (np.pi * heads), (self.site.side_m / heads) ** 2 / 2
        )
        member_j = radio.tx_j(np.sqrt(to_head_m2)) + radio.member_j(direct_j, self.fusion_ratio)
        shares = heads / self.n_nodes
        return shares, shares * direct_j + (1 - shares) * member_j

    def settings(self) -> dict[str, Any]:
        n_path_blocks = count_blocks(self.n_nodes) * (self.action == "relays")
        return super().settings() | {
            **self.radio._asdict(),
            "relaying": [*RELAYING].index(self.relaying),
            "n_path_blocks": n_path_blocks,
            "n_path_slots": n_path_blocks * BLOCK,
            "max_steps": self.round_limit,
            "ends_at_first_death": self.end == "first_death",
            "control_bits": self.control_bits,
            "sink_speed_m": self.sink_speed_m_per_step,
            "sink_area_m": self.site.sink_area,
            "fusion_ratio": self.fusion_ratio,
            "typical_round_j": self.typical_round_j,
            "typical_head_share": self.typical_head_share,
        }
