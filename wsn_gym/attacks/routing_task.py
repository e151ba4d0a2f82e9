"""WSNRoutingAttack-v0, put together for the engine."""

from wsn_gym.attacks.attackers import recruit
from wsn_gym.attacks.config import RoutingAttackConfig
from wsn_gym.attacks.reports import defence_metrics, under_attack
from wsn_gym.attacks.routing import CLAIMED_RANK, TALLIES, lowered, lures
from wsn_gym.attacks.state import HONEST
from wsn_gym.attacks.state import AttackedRoutingNet as Net
from wsn_gym.attacks.telemetry import show_tallies, start_watching, tally_features, tally_settings
from wsn_gym.core.driver import build_advance
from wsn_gym.core.task import Column, Feature
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.topology import list_neighbours
from wsn_gym.routing import observation
from wsn_gym.routing import task as base
from wsn_gym.routing.observation import COLUMN, N_TABLE
from wsn_gym.routing.state import NO_RANK, TABLE_SIZE


@kernel
def begin(net: Net) -> None:
    base.begin(net)
    recruit(net)
    list_neighbours(net)
    start_watching(net)
    net.swallowed[:] = net.heard_version[:] = 0


@kernel
def play(net: Net, action: Array) -> tuple[float, bool]:
    if net.max_speed_m > 0.0:
        list_neighbours(net)
    return base.play(net, action)


@kernel
def observe(net: Net, obs: Array) -> None:
    """An attacker's own columns are what it claims: those of an honest node with its rank."""
    for i in net.attackers:
        net.attempts[i] += net.swallowed[i]
        net.acknowledged[i] += net.swallowed[i]
    observation.note_own_state(net)
    show_tallies(net)
    observation.write_rows(net, obs)
    width = net.n_columns + N_TABLE
    for i in net.attackers:
        row = obs[i * width : (i + 1) * width]
        if net.active_kind[i] != HONEST:
            row[COLUMN.power_dbm] = observation.shown_power(net.told_level[i])
        if lures(net, i) and net.rank[i] < NO_RANK:
            _claim_rank(net, i, row)


@kernel
def _claim_rank(net: Net, i: int, row: Array) -> None:
    claimed = lowered(net, i, net.rank[i], CLAIMED_RANK)
    row[COLUMN.rank] = min(claimed * net.per_unit[COLUMN.rank], 1.0)
    row[COLUMN.hops] = round(lowered(net, i, net.hops[i], 1.0)) * net.per_unit[COLUMN.hops]
    for k in range(TABLE_SIZE):  # or its table would give the true rank away
        shifted = max(net.entry_rank[i, k] + claimed - net.rank[i], 0.0)
        row[net.n_columns + TABLE_SIZE + k] = min(shifted * net.per_unit[COLUMN.rank], 1.0)


def features(config: RoutingAttackConfig) -> tuple[Feature, ...]:
    own, table = observation.own_features(config), observation.table_features(config)
    return own + tally_features(TALLIES) + table


TASK = under_attack(
    base.TASK,
    RoutingAttackConfig,
    "share of honest nodes' due readings delivered",
    hidden=("generated", "delivered", "dropped", "latency_s"),
    id="WSNRoutingAttack-v0",
    summary="Route packets and quarantine attackers. Score: share of honest readings delivered.",
    features=features,
    state=Net,
    settings=lambda *given: base.settings(*given) | tally_settings(TALLIES),
    advance=build_advance("WSNRoutingAttack-v0", Net, begin, play, observe),
    metrics=lambda net: base.TASK.metrics(net) | defence_metrics(net, RoutingAttackConfig.attacks),
    columns=(
        *base.TASK.columns[:2],
        *base.TASK.columns[4:6],
        Column("dropped_attack", "drops attack", ".0f"),
        Column("dropped_quarantine", "drops quarantine", ".0f"),
    ),
)
