"""WSNRoutingAttack-v0, put together for the engine."""

from wsn_gym.attacks.attackers import choose_attackers
from wsn_gym.attacks.benchmark import ROUTING_DATASET, ROUTING_SUITE, ROUTING_TIMING
from wsn_gym.attacks.config import RoutingAttackConfig
from wsn_gym.attacks.reports import defence_metrics, under_attack
from wsn_gym.attacks.routing import CLAIMED_RANK, CLUES, COUNTERS, falsified, lures
from wsn_gym.attacks.state import AttackedRoutingNet as Net
from wsn_gym.attacks.telemetry import (
    counter_features,
    counter_settings,
    follow_watchers,
    write_counter_columns,
)
from wsn_gym.core.features import Feature
from wsn_gym.core.showing import Column
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.neighbours import list_neighbours
from wsn_gym.routing import observation
from wsn_gym.routing import task as base
from wsn_gym.routing.observation import COLUMN, N_TABLE
from wsn_gym.routing.state import NO_RANK, TABLE_SIZE


@kernel
def begin(net: Net) -> None:
    base.begin(net)
    choose_attackers(net)
    net.dropped_on_purpose[:] = net.heard_version[:] = 0
    net.was_luring[:] = False


@kernel
def settle(net: Net) -> None:
    base.settle(net)
    if net.step == 0 or net.was_moved or net.max_speed_m > 0.0:
        list_neighbours(net)
    follow_watchers(net)


@kernel
def observe(net: Net, obs: Array) -> None:
    """An attacker's own columns are what it claims: those of an honest node with its rank."""
    for i in net.attackers:
        net.attempts[i] += net.dropped_on_purpose[i]
        net.acknowledged[i] += net.dropped_on_purpose[i]
    observation.write_own_columns(net)
    write_counter_columns(net)
    observation.write_rows(net, obs)
    width = net.n_columns + N_TABLE
    for i in net.attackers:
        row = obs[i * width : (i + 1) * width]
        if net.attacking[i]:
            row[COLUMN.power_dbm] = net.level_shown[net.commanded_power_level[i]]
        if lures(net, i) and net.rank[i] < NO_RANK:
            _claim_rank(net, i, row)


@kernel
def _claim_rank(net: Net, i: int, row: Array) -> None:
    claimed = falsified(net, i, net.rank[i], CLAIMED_RANK)
    row[COLUMN.rank] = min(claimed * net.per_unit[COLUMN.rank], 1.0)
    row[COLUMN.hops] = round(falsified(net, i, net.hops[i], 1.0)) * net.per_unit[COLUMN.hops]
    for k in range(TABLE_SIZE):  # or its table would give the true rank away
        shifted = max(net.entry_rank[i, k] + claimed - net.rank[i], 0.0)
        row[net.n_columns + TABLE_SIZE + k] = min(shifted * net.per_unit[COLUMN.rank], 1.0)


def features(config: RoutingAttackConfig) -> tuple[Feature, ...]:
    own, table = observation.own_features(config), observation.table_features(config)
    return own + counter_features(COUNTERS) + table


TASK = under_attack(
    base.TASK,
    RoutingAttackConfig,
    {
        "score": "share of honest nodes' due readings delivered or, with end=first_death, those "
        "delivered less twice those lost, per honest node"
    },
    hidden=("generated", "delivered", "dropped", "latency_s"),
    id="WSNRoutingAttack-v0",
    summary="Route packets and quarantine attackers. The score is the share delivered.",
    features=features,
    state=Net,
    settings=lambda *given: base.settings(*given) | counter_settings(COUNTERS, CLUES),
    record=(COUNTERS, CLUES),
    begin=begin,
    settle=settle,
    observe=observe,
    description="A `blackhole` advertises a low rank and drops all packets, and a `grayhole` drops "
    "half. `flooding` sends many requests, `version` makes the network rebuild, `rank` "
    "advertises a false rank, and `jamming` sends noise over the data frames that it hears.",
    suite=ROUTING_SUITE,
    dataset=ROUTING_DATASET,
    timing=ROUTING_TIMING,
    metrics=lambda net: base.TASK.metrics(net) | defence_metrics(net),
    columns=(
        *base.TASK.columns[:4],
        *base.TASK.columns[6:8],
        Column("dropped_attack", "drops attack", ".0f"),
        Column("dropped_quarantine", "drops quarantine", ".0f"),
    ),
)
