"""What an episode achieved."""

from typing import Any

import numpy as np

from wsn_gym.core.metrics import EnergyMetrics, deaths_so_far
from wsn_gym.core.showing import Column
from wsn_gym.jit import maths
from wsn_gym.routing.protocol.queues import BINS_PER_DOUBLING, FIRST_BIN_S, ORIGIN
from wsn_gym.routing.reward import LOSS_WEIGHT
from wsn_gym.routing.state import CAUSES, DATA, DROPS, RoutingNet

ENERGY = EnergyMetrics(CAUSES)
MEANINGS = {
    "score": "share of due readings delivered or, with end=first_death, the readings delivered "
    "less twice those lost, per node",
    "steps": "seconds played",
    "alive": "nodes alive",
    "first_death": "second of the first death, counting from 1",
    "half_death": "second by which half of the nodes are dead",
    "generated": "readings due, a dead node's included",
    "delivered": "readings that reached the sink",
    "queued": "readings still on their way",
    **{f"dropped_{reason}": f"readings lost: {reason.replace('_', ' ')}" for reason in DROPS},
    "pdr": "`delivered` / `generated`",
    "pdr_living": "`delivered` / readings that living nodes made",
    "latency_s": "mean time from reading to sink",
    "latency_p95_s": "its 95th percentile",
    "hops": "mean hops of a delivered reading",
    "throughput_bps": "bits of data frames delivered each second",
    "data_frames": "data frames sent, repeats included",
    "control_frames": "signalling frames sent",
    "control_overhead": "signalling frames for each reading delivered",
    "parent_changes": "times a node took another parent than its last",
    "rerouted": "times a node was given a masked entry, and took its cheapest",
    "energy_per_packet_j": "energy spent for each reading delivered",
    "energy_per_node_j": "mean energy spent by a node",
    **ENERGY.meanings,
}
COLUMNS = (
    Column("score", "score", ".1%", axis="share of readings delivered"),
    Column("first_death", "first death s", ".0f", "first_death", optional=True),
    Column("half_death", "half death s", ".0f", "half_death", optional=True),
    Column("latency_s", "latency ms", ".1f", scale=1e3),
    Column("latency_p95_s", "95th ms", ".0f", scale=1e3),
    Column("throughput_bps", "throughput kbit/s", ".2f", scale=1e-3),
    Column("energy_per_packet_j", "mJ /packet", ".2f", scale=1e3),
    Column("control_overhead", "control /packet", ".3f"),
    *(Column(f"dropped_{r}", f"drops {r.replace('_', ' ')}", ".0f") for r in DROPS[:5]),
)

_NET_DELIVERIES = "readings delivered less twice those lost, per node"
_LIFETIME_COLUMNS = (
    Column("score", "score", ".1f", "first_death", least=-np.inf, axis=_NET_DELIVERIES),
    Column("pdr", "delivery ratio", ".1%"),
)


def columns_under(config: Any, columns: tuple[Column, ...]) -> tuple[Column, ...]:
    return (*_LIFETIME_COLUMNS, *columns[1:]) if config.end == "first_death" else columns


def queued(net: RoutingNet) -> int:
    """Honest nodes' packets in queues. One that is handed over belongs to its receiver."""
    behind = (np.arange(net.queue_packets) - net.queue_start[:-1, None]) % net.queue_packets
    held = (behind < net.queue_length[:-1, None]) & (behind >= net.handed_over[:-1, None])
    return int(net.honest[net.queue[..., ORIGIN][held]].sum())


def metrics(net: RoutingNet) -> dict[str, float]:
    """One network's metrics so far. What cannot be told yet is left out."""
    generated, delivered, steps = int(net.generated), int(net.delivered), int(net.step)
    energy, frames = ENERGY.read(net), net.frames_sent.tolist()
    spent_j, control = energy["energy_spent_j"], sum(frames) - frames[DATA]
    due_s = max(steps if net.n_alive or net.ends_at_first_death else int(net.max_steps), 1)
    found: dict[str, float] = {
        "score": delivered / max(generated, 1),
        "steps": steps,
        "alive": int((net.alive & net.honest).sum()),
        "generated": generated,
        "delivered": delivered,
        "queued": queued(net),
        **{f"dropped_{r}": n for r, n in zip(DROPS, net.dropped.tolist(), strict=True)},
        "throughput_bps": delivered * 8 * int(net.frame_sizes[DATA]) / due_s,
        "data_frames": frames[DATA],
        "control_frames": control,
        "parent_changes": int(net.parent_changes),
        "rerouted": int(net.rerouted),
        "energy_per_node_j": spent_j / int(net.n_nodes),
        **energy,
    }
    if net.ends_at_first_death:
        found["score"] = (delivered - LOSS_WEIGHT * int(net.dropped.sum())) / int(net.honest.sum())
    found |= {name: step for name, step in deaths_so_far(net).items() if name != "last_death"}
    if generated:
        found["pdr"] = delivered / generated
    if made := generated - int(net.due_from_dead):
        found["pdr_living"] = delivered / made
    if delivered:
        late = int(np.searchsorted(net.latency_counts.cumsum(), 0.95 * delivered))
        found["latency_s"] = float(net.total_latency_s) / delivered
        found["latency_p95_s"] = FIRST_BIN_S * float(maths.power(2, late / BINS_PER_DOUBLING))
        found["hops"] = int(net.hops_made) / delivered
        found["control_overhead"] = control / delivered
        found["energy_per_packet_j"] = spent_j / delivered
    return found
