"""Options of the two attack environments."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field, InstanceOf

from wsn_gym.attacks.levers import (
    CLUSTER_LEVERS,
    CLUSTER_PRESETS,
    ROUTING_LEVERS,
    ROUTING_PRESETS,
    Attack,
    Presets,
)
from wsn_gym.attacks.state import GIVEN, PLACEMENTS
from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.core.config import NetworkConfig
from wsn_gym.core.quantities import MAX_STEPS, Share
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.jit import maths
from wsn_gym.physics.streams import NORMAL_QUANTILES
from wsn_gym.routing.config import RoutingConfig, Spread

USUAL_DOSE = {"attacker_share": 0.1, "attack_intensity": 1.0}
_PATH_LOSS_EXPONENT = 3  # of an advert's strength, as in routing


class AttackOptions(NetworkConfig):
    """Mixed into an environment's own options."""

    levers: ClassVar[Mapping[str, str]]
    attacks: ClassVar[Presets]

    attack: str | Annotated[tuple[str, ...], Field(min_length=1)] | InstanceOf[Attack] = "mixed"
    """An attack, a list that attackers are dealt in turn, `mixed`, `none`, or your own `Attack`."""
    attacker_share: Share = USUAL_DOSE["attacker_share"]
    """Share of the nodes that attack, rounded, and at least one unless it is 0."""
    attacker_placement: str | tuple[int, ...] = "random"
    """`random`, `spread` over ten regions, `near_sink`, or a list of nodes."""
    attack_start: int = Field(10, ge=0, le=MAX_STEPS)
    """Steps for which attackers behave honestly."""
    attack_intensity: Share = USUAL_DOSE["attack_intensity"]
    """How hard they attack. At 0 they are honest."""
    attack_duty: Share = 1.0
    """Share of each period in which an attacker is on. Each has its own phase."""
    attack_period: int = Field(20, ge=1, le=MAX_STEPS)
    """Steps in an on-off period."""
    attacker_style: Literal["stealthy", "brazen"] = "stealthy"
    """`stealthy`, or `brazen`: it claims to lead every round, or lures whatever its attack."""
    miss_rate: Share = 0.6
    """Chance that one watching neighbour misses an event."""

    @classmethod
    def _fill(cls, values: dict[str, Any], given: Mapping[str, Any]) -> None:
        super()._fill(values, given)
        attack = values.get("attack")
        if isinstance(attack, type) and issubclass(attack, Attack):  # as a command line names it
            values["attack"] = attack()
        elif callable(attack) and not isinstance(attack, Attack):
            raise InputError(
                "Your own attack must be a subclass of wsn_gym.Attack, with act(view)."
            )

    @classmethod
    def mixture(cls) -> tuple[str, ...]:
        """The members of `mixed`. No quarantine stops a jammer."""
        return tuple(name for name in cls.attacks if name != "jamming")

    @property
    def own_attack(self) -> Attack | None:
        return self.attack if isinstance(self.attack, Attack) else None

    @property
    def attack_names(self) -> tuple[str, ...]:
        if isinstance(self.attack, str):
            return {"mixed": self.mixture(), "none": ()}.get(self.attack, (self.attack,))
        return (repr(self.attack),) if isinstance(self.attack, Attack) else self.attack

    @property
    def n_attackers(self) -> int:
        if not self.attack_names:
            return 0
        if isinstance(self.attacker_placement, tuple):
            return len(self.attacker_placement)
        return max(round(self.attacker_share * self.n_nodes), int(self.attacker_share > 0))

    def _check(self) -> None:
        super()._check()
        if self.own_attack is not None:
            if self.attack_names == ("normal",):
                raise InputError("An attack cannot be named normal, which labels honest nodes.")
        elif strangers := set(self.attack_names) - set(self.attacks):
            alone = ("mixed", "none") if isinstance(self.attack, str) else ()
            raise unknown("attack", min(strangers), (*self.attacks, *alone))
        nodes = self.attacker_placement
        if isinstance(nodes, str):
            if nodes not in PLACEMENTS:
                raise unknown("attacker_placement", nodes, PLACEMENTS)
        elif len(set(nodes)) < len(nodes) or not set(nodes) <= set(range(self.n_nodes)):
            raise InputError(
                f"attacker_placement must list different nodes from 0 to {self.n_nodes - 1}."
            )
        elif "attacker_share" in self._given:
            raise InputError("Give attacker_share or a list as attacker_placement, not both.")
        if self.n_attackers >= self.n_nodes:
            raise InputError(
                f"{self.n_attackers} attackers among {self.n_nodes} nodes leave no honest node. "
                f"attacker_share may be from 0 to {(self.n_nodes - 1) / self.n_nodes:.4g}."
            )

    def idle_options(self) -> set[str]:
        idle = super().idle_options()
        if not self.n_attackers:
            return idle | {name for name in vars(self) if name.startswith(("attack_", "attacker_"))}
        used = {
            "attack_period": self.attack_duty < 1,
            "attacker_share": isinstance(self.attacker_placement, str),
        }
        return idle | {name for name, is_used in used.items() if not is_used}

    def settings(self) -> dict[str, Any]:
        nodes = self.attacker_placement
        listed = isinstance(nodes, tuple)
        own = "attack_start", "attack_intensity", "attack_duty", "attack_period", "miss_rate"
        presets = [self.attacks.get(name, {}) for name in self.attack_names]
        pulls = [[preset.get(lever, 0.0) for lever in self.levers] for preset in presets]
        return super().settings() | {
            **{name: getattr(self, name) for name in own},
            "n_attackers": self.n_attackers,
            "n_levers": len(self.levers),
            "n_dealt": len(self.attack_names),
            "dealt_levers": np.reshape(pulls, (-1, len(self.levers))),
            "attacker_placement": GIVEN if listed else PLACEMENTS.index(str(nodes)),
            "attackers": np.array(nodes[: self.n_attackers]) if listed else 0,
            "brazen": self.attacker_style == "brazen",
        }


class ClusterAttackConfig(ClusterConfig, AttackOptions):
    levers: ClassVar[Mapping[str, str]] = CLUSTER_LEVERS
    attacks: ClassVar[Presets] = CLUSTER_PRESETS

    control_bits: int = Field(200, ge=0, le=10**9)
    """Size of an advertisement, join or schedule message."""
    detectors: tuple[Any, ...] = ("leach-ids",)
    """Models whose predictions become columns. `[]` turns them off."""
    link_loss: Share = 0.02
    """Chance that a link loses a round's packet, and that a head's members collide by accident."""
    shadowing_db: Spread = 4.0
    """Spread of an advert's strength, drawn for each link in each round. Members join by it."""

    def settings(self) -> dict[str, Any]:
        shadowed_m2 = maths.from_db(2 * self.shadowing_db * NORMAL_QUANTILES / _PATH_LOSS_EXPONENT)
        return super().settings() | {"link_loss": self.link_loss, "shadowed_m2": shadowed_m2}


class RoutingAttackConfig(RoutingConfig, AttackOptions):
    levers: ClassVar[Mapping[str, str]] = ROUTING_LEVERS
    attacks: ClassVar[Presets] = ROUTING_PRESETS

    detectors: tuple[Any, ...] = ("rpl-ids",)
    """Models whose predictions become columns. `[]` turns them off."""
    attack_start: int = Field(30, ge=0, le=MAX_STEPS)
    """Steps for which attackers behave honestly."""
