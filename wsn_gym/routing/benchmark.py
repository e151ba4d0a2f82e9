"""WSNRouting-v0 in suites, data sets and `wsn-gym bench`."""

from typing import Any

import numpy as np

from wsn_gym.core.benchmarking import Dataset, SpeedRow, Suite, Timing
from wsn_gym.jit.rows import Array
from wsn_gym.routing.config import RoutingConfig

LIGHT = {"scenario": "light-100"}
FULL_POWER_POLICIES = (
    "rpl-tuned,margin_db=7.5,power_dbm=0",
    "rpl-tuned,margin_db=3,power_dbm=0",
    "noise-aware,margin_db=4.5,gain=0.6",
)
_LOSS_INPUTS = """parent_snr_db parent_etx noise_db power_dbm queue hops delay_s attempts failed
received sink_distance_m"""

_PUBLISHED = "rpl-mrhof rpl-of0 aodv dsdv geographic q-routing max-min predictive-router dbn dnn"
SUITE = Suite(
    "routing",
    [f"scenario={name}" for name in RoutingConfig.scenarios],
    published=_PUBLISHED.split(),
)


def _loss(state: Any, config: Any) -> Array:
    """Of a second in which a node finished with a packet: did one go unacknowledged?"""
    unacknowledged = state.unacknowledged[:, :-1]
    names = np.array([None, "delivered", "lost"], object)
    return names[np.where(unacknowledged > 0, 2, state.acknowledged[:, :-1] > 0)]


DATASET = Dataset(
    inputs=_LOSS_INPUTS.split(),
    label=_loss,
    policies=(*FULL_POWER_POLICIES, "rpl-tuned,margin_db=6,power_dbm=-3"),
    options={
        "scenario": ("mesh-100", "mesh-100", "mobile-100"),
        "packets_per_s": (0.1, 0.3, 0.3, 0.8),
        "duration_s": (150,),
    },
    looks_ahead=True,
)

TIMING = Timing(
    headline=(
        SpeedRow(options=LIGHT, target=0.3),
        SpeedRow(target=0.08),
        SpeedRow(options=LIGHT | {"n_nodes": 1000}, target=0.025),
    ),
    options=LIGHT,
    actions={"": lambda mode, n_nodes: {"parent": n_nodes}},
    line_m=lambda n_nodes: 10.0 * n_nodes,
    most_crowded_nodes=1000,  # every node then hears every other, so the work is quadratic
    features=(
        {"action": "ranks"},
        {"action": "parents"},
        {"signalling": "rpl"},
        {"radio": "nrf52840"},
    ),
)
