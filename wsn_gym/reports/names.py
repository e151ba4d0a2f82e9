"""Plain names and units, read from the names of metrics and options."""

import re

from wsn_gym.core.metrics import MAY_NOT_COME
from wsn_gym.core.showing import Column
from wsn_gym.core.task import Task

_UNITS = {
    "j_per_bit_m2": "J/bit/m²",
    "j_per_bit_m4": "J/bit/m⁴",
    "j_per_bit": "J/bit",
    "j_per_step": "J/step",
    "m_per_step": "m/step",
    "per_s": "per s",
    "bps": "bit/s",
    "dbm": "dBm",
    "db": "dB",
    "us": "µs",
    "j": "J",
    **{unit: unit for unit in ("m", "s", "bits", "slots", "steps", "packets")},
}
# Where the words of the name would not do.
_WORDS = {
    "pdr": "delivery ratio, with dead nodes' readings due",
    "pdr_living": "delivery ratio",
    "delivered": "readings delivered",
    "alive": "living nodes",
    "latency_p95_s": "95th percentile of latency",
    "energy_tx_j": "energy for sending",
    "energy_rx_j": "energy for receiving",
    "decision_us": "time for a decision",
    "field_m": "side of the field",
    "packet_bits": "size of a packet",
    "control_bits": "size of a control message",
    "queue_packets": "size of a queue",
    "free_space_j_per_bit_m2": "free-space amplifier",
    "multipath_j_per_bit_m4": "multipath amplifier",
    "loss_at_1m_db": "path loss at 1 m",
    "packets_per_s": "readings of a node",
    "sink": "position of the sink",
    "end": "end of an episode",
}


def words_and_unit(name: str) -> tuple[str, str]:
    """`energy_spent_j` is ("energy spent", "J"). Names carry their units."""
    suffix = next((suffix for suffix in _UNITS if name.endswith(f"_{suffix}")), "")
    stem = name.removesuffix(f"_{suffix}") if suffix else name
    words = re.sub("^n_", "number_of_", stem).replace("_", " ")
    return _WORDS.get(name, words), "m" if name == "sink" else _UNITS.get(suffix, "")


def plain_name(name: str) -> str:
    words, unit = words_and_unit(name)
    return f"{words} ({unit})" if unit else words


def axis_label(task: Task, column: Column) -> str:
    """A death is counted in steps, which only its meaning names."""
    if column.metric.endswith(MAY_NOT_COME):
        return column.axis or re.split("[,:;]", task.metric_meanings[column.metric])[0]
    return column.axis or plain_name(column.metric)
