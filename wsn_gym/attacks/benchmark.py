"""The two attack environments in suites, data sets and `wsn-gym bench`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from wsn_gym.attacks.config import ClusterAttackConfig, RoutingAttackConfig
from wsn_gym.clustering import benchmark as clustering
from wsn_gym.core.benchmarking import Dataset, SpeedRow, Suite, Timing
from wsn_gym.jit.rows import Array
from wsn_gym.routing import benchmark as routing

_NO_DETECTORS: dict[str, Any] = {"detectors": []}
_COMMON_INPUTS = """watchers handed forwarded adverts total_handed total_forwarded total_adverts
forwarding shortfall"""
_CLUSTER_INPUTS = """adverts_heard joins_sent schedules_sent slot head_distance_m member_distance_m
repeats spent_rounds total_led total_repeats adverts_per_lead"""
_ROUTING_INPUTS = """requests version_raises claimed_rank rank_change rank_lead mean_rank_lead
total_requests total_version_raises request_rate sink_distance_m noise_db rank hops"""


def suite(config: Any, reference_policy: str) -> Suite:
    """It compares defences, and not every undefended protocol again."""
    defences = "watchdog", "trust", "ids-guard", "oracle", "ppo", "ppo-undefended"
    cases = [f"attack={name}" for name in ("none", *config.attacks, "mixed")]
    return Suite("attacks", cases, (reference_policy, *defences))


def _attack(state: Any, config: Any) -> Array:
    """An attacker is normal until it has acted: before that, nothing can tell it."""
    names = np.array(["normal", *config.attack_names], object)
    return names[np.where(state.first_acted > 0, state.kind + 1, 0)]


def _dataset(
    config: Any, inputs: str, bases: Sequence[str], length: Mapping[str, Sequence[int]]
) -> Dataset:
    """A detector must also read networks in which its verdicts are acted on, so some defend."""
    trusting = (f"trust,least_trust=0.5,prior=60,base='{base}'" for base in bases)
    options = {
        "attacker_share": (0.1, 0.1, 0.2, 0.3, 0.5),
        "attack_intensity": (1, 1, 1, 0.6, 0.3),
        "attack_duty": (1, 1, 1, 0.5),
        "n_nodes": (60, 100, 100, 200),
        **length,
        "attack": ("none", "mixed", "mixed", "mixed", *config.mixture()),
    }
    policies = (*bases, *trusting, f"oracle,base='{bases[0]}'")
    return Dataset(f"{_COMMON_INPUTS} {inputs}".split(), _attack, policies, options)


_CLUSTER_BASES = [*[clustering.DATASET.policies[0]] * 2, *clustering.DATASET.policies]
CLUSTER_DATASET = _dataset(
    ClusterAttackConfig, _CLUSTER_INPUTS, _CLUSTER_BASES, {"max_rounds": (180,)}
)
ROUTING_DATASET = _dataset(
    RoutingAttackConfig,
    _ROUTING_INPUTS,
    routing.FULL_POWER_POLICIES,
    {"duration_s": (150, 150, 300, 1000)},
)


def _timing(base: Timing, *headline: SpeedRow) -> Timing:
    """The base's usual action, with nobody in quarantine."""
    name, usual = next(iter(base.actions.items()))
    return base._replace(
        headline=(*headline, SpeedRow(target=0.005)),
        options=_NO_DETECTORS | dict(base.options),
        actions={name: lambda mode, n: {**usual(mode, n), "quarantine": 0 if mode.choices else -1}},
    )


CLUSTER_TIMING = _timing(clustering.TIMING, SpeedRow(options=_NO_DETECTORS, target=0.33))
ROUTING_TIMING = _timing(
    routing.TIMING,
    SpeedRow(options=routing.LIGHT | _NO_DETECTORS, target=0.067),
    SpeedRow(options=_NO_DETECTORS, target=0.023),
)
