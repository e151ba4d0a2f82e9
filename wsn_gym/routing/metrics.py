"""What an episode achieved."""

import numpy as np

from wsn_gym.core.metrics import EnergyMetrics
from wsn_gym.core.task import Column
from wsn_gym.jit import maths
from wsn_gym.routing.protocol.queues import BINS_PER_DOUBLING, EXACT_BINS, ORIGIN
from wsn_gym.routing.radio.transceiver import SLOT_S
from wsn_gym.routing.state import CAUSES, DATA, DROPS, RoutingNet

ENERGY = EnergyMetrics(CAUSES)
MEANINGS = {
    "score": "share of due readings delivered",
    "steps": "seconds played",
    "alive": "nodes alive",
    "first_death": "second of the first death, counting from 1",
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
    "rerouted": "times a node was given a masked entry, and took its cheapest",
    "energy_per_packet_j": "energy spent for each reading delivered",
    "energy_per_node_j": "mean energy spent by a node",
    **ENERGY.meanings,
}
COLUMNS = (
    Column("score", "score", ".1%"),
    Column("latency_s", "latency ms", ".1f", scale=1e3),
    Column("latency_p95_s", "95th ms", ".0f", scale=1e3),
    Column("throughput_bps", "throughput kbit/s", ".2f", scale=1e-3),
    Column("energy_per_packet_j", "mJ /packet", ".2f", scale=1e3),
    Column("control_overhead", "control /packet", ".3f"),
    *(Column(f"dropped_{r}", f"drops {r.replace('_', ' ')}", ".0f") for r in DROPS[:5]),
)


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
    due_s = max(steps if net.n_alive else int(net.max_steps), 1)
    found: dict[str, float] = {
        "score": delivered / max(generated, 1),
        "steps": steps,
        "alive": int((net.alive & net.honest).sum()),
        "generated": generated,
        "delivered": delivered,
        "queued": queued(net),
        **{f"dropped_{r}": n for r, n in zip(DROPS, net.dropped.tolist(), strict=True)},
        "throughput_bps": delivered * 8 * int(net.frame_bytes) / due_s,
        "data_frames": frames[DATA],
        "control_frames": control,
        "rerouted": int(net.rerouted),
        "energy_per_node_j": spent_j / int(net.n_nodes),
        **energy,
    }
    if (dead := net.honest & ~net.alive).any():
        found["first_death"] = int(net.death_step[dead].min())
    if generated:
        found["pdr"] = delivered / generated
    if made := generated - int(net.due_from_dead):
        found["pdr_living"] = delivered / made
    if delivered:
        late = int(np.searchsorted(net.latency_counts.cumsum(), 0.95 * delivered))
        slots = min(late, EXACT_BINS) * float(
            maths.power(2, max(late - EXACT_BINS, 0) / BINS_PER_DOUBLING)
        )
        found["latency_s"] = SLOT_S * int(net.latency_slots) / delivered
        found["latency_p95_s"] = SLOT_S * slots
        found["hops"] = int(net.hops_made) / delivered
        found["control_overhead"] = control / delivered
        found["energy_per_packet_j"] = spent_j / delivered
    return found
