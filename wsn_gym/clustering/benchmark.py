"""WSNCluster-v0 in suites, data sets, bounds and `wsn-gym bench`."""

from functools import partial
from typing import Any

import numpy as np

from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.core.actions import ActionMode
from wsn_gym.core.benchmarking import Bound, Dataset, SpeedRow, Suite, Timing

_MAX_BOUND_NODES = 2000
_ENERGY_INPUTS = """x_m y_m sink_distance_m direct_cost link_cost energy_j initial_energy_j spent_j
head rounds_since_head round members link_m scarcity price local_scarcity local_price"""

_PUBLISHED = """direct leach leach-tuned leach-multihop leach-c sep deec heed heed-multihop eeuc
kmeans fcm mte pegasis pedap pedap-pa geec eadcr ttdfp clonalg-m mrfo q-clustering dbn-rl-mrfo dnn
predictive"""
_STEERING = ("sink-circle", "sink-edge", "sink-waypoints", "sink-scarcity")
SUITE = Suite(
    "clustering",
    [f"scenario={name}" for name in ClusterConfig.scenarios],
    planners={"none": "planner", "forward": "planner-relays", "fuse": "planner-tree"},
    # A protocol that does not steer would only repeat its row of `field-200`.
    own_policies={
        "scenario=mobile-sink": [
            *("leach-tuned", "planner", "grpo", "grpo-sink", *_STEERING),
            *(f"{name},base=planner" for name in _STEERING),
        ]
    },
    published=_PUBLISHED.split(),
)

DATASET = Dataset(
    inputs=_ENERGY_INPUTS.split(),
    label=lambda state, config: np.where(state.spent_j > 0, state.energy_j, np.nan),
    policies=(
        "leach,p=0.14",
        "leach,p=0.05",
        "leach,p=0.25",
        "deec,p=0.2",
        "heed,radius_m=50,c_prob=0.05",
    ),
    options={
        "scenario": ("field-200", "field-200", "far-sink", "three-tier"),
        "n_nodes": (100, 100, 250),
        "max_rounds": (400,),
    },
    looks_ahead=True,
)


def _why_unbounded(config: ClusterConfig) -> str | None:
    if config.has_events:
        return "it does not hold with events"
    if config.steers:
        return "it does not hold with a moving sink"
    if config.harvests:
        return "it does not hold with harvesting"
    if config.speed_range_m[1]:
        return "it does not hold with mobility"
    if config.n_nodes > _MAX_BOUND_NODES:
        return f"its limit is {_MAX_BOUND_NODES:,} nodes"
    return None


def _bound(config: ClusterConfig, net: Any) -> float:
    from wsn_gym.clustering.bounds.lifetime import network_bound  # it loads SciPy's solvers

    return network_bound(config, net)


BOUND = Bound(_why_unbounded, _bound)


def _steady_heads(share: float, mode: ActionMode, n_nodes: int) -> dict[str, Any]:
    if not mode.choices:
        return {"head": 2 * share - 1}
    nodes, size = np.arange(n_nodes), round(1 / share)
    parents = np.where(nodes % size, nodes // size * size, n_nodes)
    return {"head": nodes % size == 0, "parent": parents, "election": 2}


TIMING = Timing(
    headline=(
        SpeedRow(target=1.5),
        SpeedRow("gym.make_vec", n_envs=256, target=2.5),
        SpeedRow("gym.make_vec", n_envs=1024, target=2),
        SpeedRow("gym.make_vec", {"threads": 2}, n_envs=256, target=4),
        SpeedRow("SB3", n_envs=256),
        SpeedRow("what_if", n_envs=256, target=4),
        SpeedRow("evaluate", {"policy": "leach"}, n_envs=30, target=1),
        SpeedRow(options={"n_nodes": 1000}, target=0.2),
        SpeedRow(options={"n_nodes": 10_000}, target=0.017),
        SpeedRow(options={"action": "relays"}, target=0.6, actions="heads=20%"),
        SpeedRow(options={"speed_m_per_step": 1}, target=0.6),
        SpeedRow(options={"speed_m_per_step": 1, "n_nodes": 1000}, target=0.05),
        SpeedRow("PettingZoo", target=0.08),
    ),
    actions={f"heads={s:.0%}": partial(_steady_heads, s) for s in (0.1, 0.01, 0.2, 0.5, 0.99)},
    features=(
        {"action": "relays"},
        {"action": "tree", "relaying": "forward"},
        {"range_m": 300},
        {"layout": "hill"},
        {"scenario": "two-sinks"},
        {"scenario": "mobile-sink"},
        {"sensing_range_m": 15},
        {"harvest_trace": (0, 3, 8, 3), "harvest_j_per_step": 1e-5},
        {"events": "wsn_gym.timing.examples:charge"},
        {"metrics": "[wsn_gym.timing.examples:poorest_j]"},
    ),
)
