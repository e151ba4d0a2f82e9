"""WSNClusterAttack-v0, put together for the engine."""

from wsn_gym.attacks.attackers import read_quarantine, recruit, switch_on
from wsn_gym.attacks.clustering import TALLIES, count_honest_deliveries, watch_round
from wsn_gym.attacks.config import ClusterAttackConfig
from wsn_gym.attacks.reports import defence_metrics, under_attack
from wsn_gym.attacks.state import AttackedClusterNet as Net
from wsn_gym.attacks.telemetry import (
    count_watchers,
    show_tallies,
    start_watching,
    tally_features,
    tally_settings,
)
from wsn_gym.clustering import observation
from wsn_gym.clustering import task as base
from wsn_gym.clustering.actions import MODES
from wsn_gym.clustering.reward import take_soft_minimum, team_reward
from wsn_gym.core.driver import build_advance
from wsn_gym.core.task import Column
from wsn_gym.jit import maths
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array

_WIDTH = observation.N_FEATURES + len(TALLIES)
_N_SHARED = tuple(len(MODES[name].shared) for name in ClusterAttackConfig.action_modes)


@kernel
def begin(net: Net) -> None:
    base.begin(net)
    recruit(net)
    start_watching(net)
    net.delivered_while_whole = 0
    _weigh_honest(net)


@kernel
def play(net: Net, action: Array) -> tuple[float, bool]:
    soft_min_before_j, n_honest = net.soft_min_j, net.n_nodes - net.n_attackers
    read_quarantine(net, action, _N_SHARED[net.action_mode])
    switch_on(net)
    count_watchers(net)
    base.pass_round(net, action)
    count_honest_deliveries(net)
    watch_round(net)
    n_alive = _weigh_honest(net)
    net.delivered_while_whole += net.delivered_now * (n_alive == n_honest)
    over = n_alive < (n_honest if net.ends_at_first_death else 1)
    return team_reward(net, n_honest, net.delivered_now, soft_min_before_j), over


@kernel
def _weigh_honest(net: Net) -> int:
    """Take the reward's soft minimum over honest nodes, and count those alive."""
    n_alive, n_honest, scarcity = 0, net.n_nodes - net.n_attackers, net.work[: net.n_nodes]
    for i in range(net.n_nodes):
        n_alive += net.alive[i] & net.counted[i]
        scarcity[i] = net.counted[i] * net.scarcity[i]
    take_soft_minimum(net, maths.total(scarcity) / n_honest, n_alive == n_honest)
    return n_alive


@kernel
def observe(net: Net, obs: Array) -> None:
    observation.note_own_state(net)
    observation.compare_prices(net)
    show_tallies(net)
    observation.interleave(net, obs, _WIDTH)


def metrics(net: Net) -> dict[str, float]:
    score = int(net.delivered_while_whole) / int(net.n_nodes - net.n_attackers)
    return (
        base.TASK.metrics(net)
        | {"score": score}
        | defence_metrics(net, ClusterAttackConfig.attacks)
    )


TASK = under_attack(
    base.TASK,
    ClusterAttackConfig,
    "number of honest readings delivered before the first honest death, per honest node",
    hidden=("arrived", "delivered"),
    id="WSNClusterAttack-v0",
    summary="Elect heads and quarantine attackers. Score: readings a node delivers before a death.",
    features=lambda config: observation.features(config) + tally_features(TALLIES),
    state=Net,
    settings=lambda *given: base.settings(*given) | tally_settings(TALLIES),
    advance=build_advance("WSNClusterAttack-v0", Net, begin, play, observe),
    metrics=metrics,
    columns=(*base.TASK.columns[:3], Column("pdr_living", "delivery ratio", ".1%")),
)
