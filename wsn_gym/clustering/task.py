"""WSNCluster-v0, put together for the engine."""

from functools import partial
from typing import Any

import numpy as np

from wsn_gym.clustering import benchmark, reward
from wsn_gym.clustering.actions import MODES, decode
from wsn_gym.clustering.config import ClusterConfig
from wsn_gym.clustering.dynamics import clear_totals, is_over, play_round
from wsn_gym.clustering.metrics import COLUMNS, ENERGY, MEANINGS, metrics
from wsn_gym.clustering.observation import (
    features,
    follow_moves,
    observe,
)
from wsn_gym.clustering.reward import own_rewards, team_reward, update_scarcity
from wsn_gym.clustering.rules import RELAYING
from wsn_gym.clustering.state import CAUSES, N_NEIGHBOURS, ClusterNet
from wsn_gym.clustering.steering import steer_sink
from wsn_gym.core.arrays import NETWORK_ARRAYS, Exposed, nodes_m
from wsn_gym.core.benchmarking import Tracks
from wsn_gym.core.showing import DELIVERED_TRACE, NETWORK_TRACES, Scene, Trace
from wsn_gym.core.task import Task, network_settings
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.ledger import harvest
from wsn_gym.physics.lifecycle import start_network
from wsn_gym.physics.mobility import move_nodes


@kernel
def begin(net: ClusterNet) -> None:
    start_network(net)
    clear_totals(net)
    update_scarcity(net)


@kernel
def pass_round(net: ClusterNet, action: Array) -> None:
    decode(net, action)
    play_round(net)
    harvest(net)
    move_nodes(net)
    steer_sink(net, action)
    update_scarcity(net)


@kernel
def play(net: ClusterNet, action: Array) -> tuple[float, bool]:
    soft_min_before_j = net.soft_min_j
    pass_round(net, action)
    net.delivered += net.delivered_now
    over = is_over(net, net.n_alive, net.n_nodes)
    return team_reward(net, net.n_nodes, net.n_alive, soft_min_before_j), over


def _begun(state: Any) -> Array:
    return (state.step > 0)[:, None]


def scene(net: ClusterNet) -> Scene:
    sending, forwarded = net.alive & (net.step > 0), net.packets_relayed[:-1]
    carries = net.head | (net.n_children[:-1] > 0)
    relayed = carries & (net.parent != net.n_nodes)
    relayed[net.parent[relayed]] = True
    return Scene(
        f"round {net.step}, {net.n_alive} alive",
        np.where(sending, net.parent.astype(int), -1),
        {"head": nodes_m(net)[net.head & net.alive]},
        relayed * (1 + forwarded),
    )


TASK = Task(
    id="WSNCluster-v0",
    summary="Elect cluster heads each round. The score is the rounds before the first death.",
    config=ClusterConfig,
    actions=MODES,
    features=features,
    state=ClusterNet,
    settings=partial(
        network_settings, n_causes=len(CAUSES), n_neighbours=N_NEIGHBOURS, renews_lists=True
    ),
    begin=begin,
    play=play,
    settle=follow_moves,
    observe=observe,
    carried=(
        "alive",
        "energy_j",
        "death_step",
        "head",
        "last_head_round",
        "announced_head",
        "announced_parent",
    ),
    description="A step is a round, in which every living node sends one reading. A member pays to "
    "send to its head. A head pays to receive and fuse each member's packet, and to send one "
    "packet on. The option `relaying` says whether that may go through other nodes. Costs "
    "follow the first-order radio model (Heinzelman et al. 2000). A node that cannot pay dies. "
    "An episode ends at the first death, or as the option `end` says.",
    reward_meanings=reward.MEANINGS,
    exposed=NETWORK_ARRAYS
    | {
        "head": Exposed("(n_envs, N) bool: led in the last round", lambda s: s.head),
        "parent": Exposed(
            "(n_envs, N) where it sent last; N is the sink", lambda s: s.parent.view(np.int32)
        ),
        "arrived": Exposed(
            "(n_envs, N) bool: its last reading reached the sink", lambda s: s.arrived[:, :-1]
        ),
        "delivered": Exposed("(n_envs,) readings delivered so far", lambda s: s.delivered),
    },
    telemetry={
        "spent_j": NETWORK_ARRAYS["spent_j"],
        "members": Exposed("nodes that sent to it", lambda s: s.n_children[:, :-1] * _begun(s)),
        "link_m": Exposed("how far it sent", lambda s: np.sqrt(s.link_m2 * _begun(s))),
    },
    metrics=metrics,
    metric_meanings=MEANINGS,
    columns=COLUMNS,
    breakdowns={"energy spent (J)": ENERGY.by_cause},
    reference_policy="leach-tuned",
    step_label="round",
    traces=NETWORK_TRACES | DELIVERED_TRACE | {"heads": Trace("heads", lambda s: s.n_heads)},
    evaluation_options={"end": "last_death"},
    tuning_goals=(("score", {"end": "first_death"}), ("delivered", {"end": "last_death"})),
    least_telling_score=5,
    own_rewards=own_rewards,
    scene=scene,
    markers={"head": ("o", "black")},
    tracks=Tracks("relaying", RELAYING),
    suite=benchmark.SUITE,
    dataset=benchmark.DATASET,
    bound=benchmark.BOUND,
    timing=benchmark.TIMING,
)
