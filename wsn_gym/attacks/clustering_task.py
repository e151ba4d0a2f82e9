"""WSNClusterAttack-v0, put together for the engine."""

from wsn_gym.attacks.attackers import (
    activate_attackers,
    choose_attackers,
    count_steps_at_large,
    read_quarantine,
)
from wsn_gym.attacks.benchmark import CLUSTER_DATASET, CLUSTER_SUITE, CLUSTER_TIMING
from wsn_gym.attacks.clustering import CLUES, COUNTERS, count_honest_deliveries, watch_round
from wsn_gym.attacks.config import ClusterAttackConfig
from wsn_gym.attacks.reports import defence_metrics, under_attack
from wsn_gym.attacks.state import AttackedClusterNet as Net
from wsn_gym.attacks.telemetry import (
    count_watchers,
    counter_features,
    counter_settings,
    follow_watchers,
    write_counter_columns,
)
from wsn_gym.clustering import observation
from wsn_gym.clustering import task as base
from wsn_gym.clustering.actions import MODES
from wsn_gym.clustering.dynamics import is_over, is_whole
from wsn_gym.clustering.reward import take_soft_minimum, team_reward
from wsn_gym.clustering.steering import count_steering
from wsn_gym.core.features import interleave
from wsn_gym.core.showing import Column
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array

_WIDTH = observation.N_FEATURES + len(COUNTERS)
_N_SHARED = tuple(len(MODES[name].shared) for name in ClusterAttackConfig.action_modes)


@kernel
def begin(net: Net) -> None:
    base.begin(net)
    choose_attackers(net)
    net.delivered_before_first_death = net.dropped_attack = 0
    net.colliding[:] = False
    _update_honest_minimum(net)


@kernel
def play(net: Net, action: Array) -> tuple[float, bool]:
    soft_min_before_j, n_honest = net.soft_min_j, net.n_nodes - net.n_attackers
    read_quarantine(net, action[: len(action) - count_steering(net)], _N_SHARED[net.action_mode])
    activate_attackers(net)
    count_watchers(net)
    base.pass_round(net, action)
    count_honest_deliveries(net)
    watch_round(net)
    count_steps_at_large(net)
    n_alive = _update_honest_minimum(net)
    net.delivered_before_first_death += net.delivered_now * is_whole(net, n_alive, n_honest)
    over = is_over(net, n_alive, n_honest)
    return team_reward(net, n_honest, net.delivered_now, soft_min_before_j), over


@kernel
def _update_honest_minimum(net: Net) -> int:
    """Take the reward's soft minimum over honest nodes, and count those alive."""
    n_alive, n_honest, scarcity = 0, net.n_nodes - net.n_attackers, net.work[: net.n_nodes]
    for i in range(net.n_nodes):
        n_alive += net.alive[i] & net.honest[i]
        scarcity[i] = net.honest[i] * net.scarcity[i]
    take_soft_minimum(net, maths.total(scarcity) / n_honest, is_whole(net, n_alive, n_honest))
    return n_alive


@kernel
def settle(net: Net) -> None:
    observation.follow_moves(net)
    follow_watchers(net)


@kernel
def observe(net: Net, obs: Array) -> None:
    observation.write_own_columns(net)
    observation.compare_prices(net)
    write_counter_columns(net)
    interleave(net, obs, _WIDTH)


def metrics(net: Net) -> dict[str, float]:
    score = int(net.delivered_before_first_death) / int(net.n_nodes - net.n_attackers)
    own = {"score": score, "dropped_attack": int(net.dropped_attack)}
    return base.TASK.metrics(net) | own | defence_metrics(net)


TASK = under_attack(
    base.TASK,
    ClusterAttackConfig,
    {
        "score": "number of honest readings delivered before the first honest death, per honest "
        "node",
        "dropped_attack": "honest nodes' packets that attackers dropped or made collide",
    },
    hidden=("arrived", "delivered"),
    id="WSNClusterAttack-v0",
    summary="Elect heads and quarantine attackers. The score is the readings before a death.",
    features=lambda config: observation.features(config) + counter_features(COUNTERS),
    state=Net,
    settings=lambda *given: base.TASK.settings(*given) | counter_settings(COUNTERS, CLUES),
    record=(COUNTERS, CLUES),
    begin=begin,
    play=play,
    settle=settle,
    observe=observe,
    description="An attacking head lures members. Then a `blackhole` passes nothing on, a "
    "`grayhole` drops half, `flooding` sends many adverts, and `scheduling` gives all members one "
    "slot. The shaped reward pays for honest readings delivered, in place of nodes alive.",
    suite=CLUSTER_SUITE,
    dataset=CLUSTER_DATASET,
    timing=CLUSTER_TIMING,
    metrics=metrics,
    columns_under=lambda config, columns: tuple(
        c for c in columns if c.metric != "half_death" or config.end != "first_death"
    ),
    columns=(
        base.TASK.columns[0]._replace(axis="readings per node before the first death"),
        *base.TASK.columns[1:3],
        Column("pdr_living", "delivery ratio", ".1%"),
        Column("energy_per_reading_j", "mJ /reading", ".2f", scale=1e3),
    ),
)
