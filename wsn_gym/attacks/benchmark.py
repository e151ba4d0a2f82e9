"""The two attack environments in suites, data sets and `wsn-gym bench`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wsn_gym.attacks.clustering import CLUES as CLUSTER_CLUES
from wsn_gym.attacks.config import USUAL_DOSE, ClusterAttackConfig, RoutingAttackConfig
from wsn_gym.attacks.routing import CLUES as ROUTING_CLUES
from wsn_gym.clustering import benchmark as clustering
from wsn_gym.core.benchmarking import Dataset, SpeedRow, Suite, Timing
from wsn_gym.jit.rows import Array
from wsn_gym.routing import benchmark as routing

_QUICK_TIMERS = "trickle_doublings=2,break_after_losses=1"
_NO_DETECTORS: dict[str, Any] = {"detectors": []}
_COMMON_INPUTS = """watchers handed forwarded adverts total_handed total_forwarded total_adverts
forwarding shortfall"""
_CLUSTER_INPUTS = """adverts_heard joins_sent schedules_sent slot head_distance_m member_distance_m
repeats spent_rounds total_led total_repeats adverts_per_lead"""
_ROUTING_INPUTS = """requests version_raises claimed_rank rank_change rank_lead mean_rank_lead
total_requests total_version_raises request_rate sink_distance_m noise_db rank hops"""


def _suite(
    config: Any, reference: str, agent: str, usual: Sequence[str], own: Mapping[str, Sequence[str]]
) -> Suite:
    """It compares defences at each dose. Some attacks have their `own` options, not the `usual`."""
    intensity, share = USUAL_DOSE["attack_intensity"], USUAL_DOSE["attacker_share"]
    doses = [(i, share) for i in (0.15, 0.3, 0.6, intensity)] + [(intensity, s) for s in (0.2, 0.3)]
    cases = [("attack=none", *options) for options in (usual, *own.values())]
    cases += [
        (
            f"attack={name}",
            *own.get(name, usual),
            f"attack_intensity={i:g}",
            f"attacker_share={s:g}",
        )
        for name in (*config.attacks, "mixed")
        for i, s in doses
    ]
    defences = "watchdog", "trust", "ids-guard"
    published = *defences, *clustering.SUITE.published, *routing.SUITE.published
    return Suite("attacks", cases, (reference, *defences, "oracle", agent), published=published)


# The score is known at the first death, and the rest of an episode is five times as long.
CLUSTER_SUITE = _suite(ClusterAttackConfig, "leach-tuned", "grpo-guard", ["end=first_death"], {})
# Requests cost energy and hardly any packets, so only a lifetime shows their harm.
ROUTING_SUITE = _suite(
    RoutingAttackConfig, "rpl-tuned", "es-guard", [], {"flooding": ["scenario=lifetime-100"]}
)


def _attack(state: Any, config: Any) -> Array:
    """An attacker is normal until it has acted: before that, nothing can tell it."""
    names = np.array(["normal", *config.attack_names], object)
    return names[np.where(state.first_acted > 0, state.kind + 1, 0)]


def _dataset(
    config: Any, inputs: Sequence[str], bases: Sequence[str], length: Mapping[str, Sequence[int]]
) -> Dataset:
    """A detector must also read networks in which its verdicts are acted on, so some defend."""
    trusting = (f"trust,least_trust=0.5,prior=60,base='{base}'" for base in bases)
    options = {
        "attacker_share": (0.1, 0.1, 0.1, 0.2, 0.3, 0.5),
        "attack_intensity": (1, 1, 0.6, 0.3, 0.15),
        "attack_duty": (1, 1, 1, 1, 0.5),
        "n_nodes": (60, 100, 100, 200),
        **length,
        "attack": ("none", "mixed", "mixed", "mixed", "grayhole", *config.mixture()),
    }
    policies = (*bases, *trusting, f"oracle,base='{bases[0]}'")
    return Dataset([*_COMMON_INPUTS.split(), *inputs], _attack, policies, options)


_CLUSTER_BASES = [*[clustering.DATASET.policies[0]] * 2, *clustering.DATASET.policies]
CLUSTER_DATASET = _dataset(
    ClusterAttackConfig,
    [*_CLUSTER_INPUTS.split(), *CLUSTER_CLUES],
    _CLUSTER_BASES,
    {"max_rounds": (180,)},
)
ROUTING_DATASET = _dataset(
    RoutingAttackConfig,
    [*_ROUTING_INPUTS.split(), *ROUTING_CLUES],
    (f"{routing.FULL_POWER_POLICIES[0]},{_QUICK_TIMERS}", *routing.FULL_POWER_POLICIES),
    {"duration_s": (150, 300, 300, 1000)},
)


def _timing(base: Timing, detector: str, *headline: SpeedRow) -> Timing:
    """The base's usual action, with nobody in quarantine."""
    name, usual = next(iter(base.actions.items()))
    return base._replace(
        headline=(*headline, SpeedRow(target=0.025)),
        options=_NO_DETECTORS | dict(base.options),
        actions={name: lambda mode, n: {**usual(mode, n), "quarantine": 0 if mode.choices else -1}},
        features=({"attack": "wsn_gym.timing.examples:Dropper"}, {"detectors": detector}),
    )


CLUSTER_TIMING = _timing(
    clustering.TIMING, "leach-ids", SpeedRow(options=_NO_DETECTORS, target=0.33)
)
ROUTING_TIMING = _timing(
    routing.TIMING,
    "rpl-ids",
    SpeedRow(options=routing.LIGHT | _NO_DETECTORS, target=0.067),
    SpeedRow(options=_NO_DETECTORS, target=0.023),
)
