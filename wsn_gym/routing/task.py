"""WSNRouting-v0, put together for the engine."""

from typing import Any

import numpy as np

from wsn_gym.core.arrays import NETWORK_ARRAYS, nodes_m
from wsn_gym.core.features import Feature, write_position_columns
from wsn_gym.core.showing import DELIVERED_TRACE, NETWORK_TRACES, Scene
from wsn_gym.core.task import Task, network_settings
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.ledger import charge_batteries, drain_batteries, harvest
from wsn_gym.physics.mobility import move_nodes, start_waypoints
from wsn_gym.physics.network import N_WATCHED
from wsn_gym.physics.streams import ACCESS, episode_stream
from wsn_gym.physics.topology import index_nodes
from wsn_gym.routing import benchmark, reward, stages
from wsn_gym.routing.actions import MODES, choose_parents, clear_plan, decode
from wsn_gym.routing.arrays import ARRAYS
from wsn_gym.routing.config import RoutingConfig
from wsn_gym.routing.metrics import COLUMNS, ENERGY, MEANINGS, columns_under, metrics
from wsn_gym.routing.observation import N_TABLE, observe, own_features, table_features
from wsn_gym.routing.protocol.energy_news import note_own_energy
from wsn_gym.routing.protocol.queues import drop_unroutable, lose_remaining_readings, start_traffic
from wsn_gym.routing.protocol.rpl import age_links
from wsn_gym.routing.protocol.signalling import lapse_unused_routes, start_signalling
from wsn_gym.routing.protocol.tables import age_tables, clear_table, take_parent
from wsn_gym.routing.radio.channel import (
    clear_receiver_cache,
    replay_trace,
    start_trace,
    update_noise,
)
from wsn_gym.routing.radio.deployment import deploy
from wsn_gym.routing.radio.medium_access import stop_radio
from wsn_gym.routing.radio.reception import clear_air
from wsn_gym.routing.radio.scheduler import clear_schedule
from wsn_gym.routing.reward import own_rewards, team_reward
from wsn_gym.routing.second import open_step, play_second
from wsn_gym.routing.state import CAUSES, DROPS, NONE, ON_DEMAND, RPL, RoutingNet


@kernel
def begin(net: RoutingNet) -> None:
    deploy(net)
    start_waypoints(net)
    charge_batteries(net)
    start_trace(net)
    net.interferer_held[:] = False
    update_noise(net, True)
    write_position_columns(net)
    open_step(net)
    _clear_totals(net)
    clear_plan(net)
    start_traffic(net)
    start_signalling(net)
    note_own_energy(net)


@kernel
def _clear_totals(net: RoutingNet) -> None:
    net.generated = net.delivered = net.due_from_dead = net.hops_made = 0
    net.rerouted = net.parent_changes = net.now_us = 0
    net.total_latency_s, net.air_key = 0.0, episode_stream(net, ACCESS)
    net.dropped[:] = net.frames_sent[:] = net.latency_counts[:] = net.ready_us[:] = 0
    net.queue_start[:] = net.queue_length[:] = 0
    net.handed_over[:] = False
    clear_air(net)
    clear_schedule(net)
    for i in range(net.n_places):
        stop_radio(net, i)
    net.delay_s[:] = 0.0


@kernel
def play(net: RoutingNet, action: Array) -> tuple[float, bool]:
    open_step(net)
    decode(net, action)
    stages.after_decoding(net, action)
    if net.signalling == ON_DEMAND:
        lapse_unused_routes(net)
    choose_parents(net, action)
    play_second(net)
    stages.before_paying(net)
    drain_batteries(net)
    harvest(net)
    any_honest_died = _clear_dead_nodes(net)
    if net.signalling == RPL:
        age_links(net)
    else:
        age_tables(net)
    if net.tells_energy:
        note_own_energy(net)
    moved = move_nodes(net)
    if moved:
        _follow_moves(net)
    update_noise(net, moved)
    replay_trace(net)
    if net.ends_at_first_death:
        return team_reward(net), any_honest_died
    if net.n_alive == 0:
        lose_remaining_readings(net)
    return team_reward(net), net.n_alive == 0


@kernel
def settle(net: RoutingNet) -> None:
    if net.was_moved:
        _follow_moves(net)
        update_noise(net, True)


@kernel
def _follow_moves(net: RoutingNet) -> None:
    index_nodes(net)
    clear_receiver_cache(net)
    write_position_columns(net)


@kernel
def _clear_dead_nodes(net: RoutingNet) -> bool:
    any_honest_died = False
    for i in range(net.n_nodes):
        if net.death_step[i] == net.step:
            any_honest_died |= net.honest[i]
            stop_radio(net, i)
            clear_table(net, i)
            take_parent(net, i, NONE)
        if net.parent[i] == NONE and net.queue_length[i]:
            drop_unroutable(net, i)
    return any_honest_died


def features(config: RoutingConfig) -> tuple[Feature, ...]:
    return own_features(config) + table_features(config)


def settings(config: RoutingConfig, columns: tuple[Feature, ...]) -> dict[str, Any]:
    table_per_unit = [1 / feature.scale for feature in columns[-N_TABLE:]]
    return network_settings(config, columns[:-N_TABLE], len(CAUSES), N_WATCHED) | {
        "n_table_columns": N_TABLE,
        "table_per_unit": table_per_unit,
        "table_high": [feature.high for feature in columns[-N_TABLE:]],
    }


def scene(net: RoutingNet) -> Scene:
    at_m, fullness = nodes_m(net), net.queue_length[:-1] / net.queue_packets
    return Scene(
        f"{net.step} s, {net.delivered / max(net.generated, 1):.1%} delivered",
        net.parent[:-1],
        {
            "queued": at_m[(fullness > 0) & (fullness < 0.5)],
            "half full": at_m[fullness >= 0.5],
            "interferer": np.array(net.interferer_m),
        },
    )


TASK = Task(
    id="WSNRouting-v0",
    summary="Route packets over lossy links. The score is the share delivered, or the lifetime.",
    config=RoutingConfig,
    actions=MODES,
    features=features,
    state=RoutingNet,
    settings=settings,
    begin=begin,
    play=play,
    settle=settle,
    observe=observe,
    description="A step is one second of IEEE 802.15.4 CSMA-CA. Nodes make readings, and pass them "
    "hop by hop to the sink over lossy links. Each node takes the neighbour with the least rank "
    "plus link cost. A link costs 3 + ETX + (margin / SNR)³, and the margin is 3 dB unless the "
    "action changes it. An episode ends after `duration_s`, or at the death that `end` names.",
    reward_meanings=reward.MEANINGS,
    exposed=ARRAYS,
    telemetry={"spent_j": NETWORK_ARRAYS["spent_j"]},
    metrics=metrics,
    metric_meanings=MEANINGS,
    columns=COLUMNS,
    columns_under=columns_under,
    breakdowns={
        "energy spent (J)": ENERGY.by_cause,
        "drops (packets)": tuple(f"dropped_{reason}" for reason in DROPS),
    },
    reference_policy="rpl-tuned",
    step_label="time (s)",
    traces=NETWORK_TRACES | DELIVERED_TRACE,
    own_rewards=own_rewards,
    scene=scene,
    markers={"queued": ("s", "0.5"), "half full": ("s", "black"), "interferer": ("*", "magenta")},
    suite=benchmark.SUITE,
    dataset=benchmark.DATASET,
    timing=benchmark.TIMING,
)
