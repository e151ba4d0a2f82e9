"""The four detectors: where each one's data comes from, and how its paper builds it."""

from pathlib import Path
from typing import NamedTuple

from wsn_gym.inputs.errors import unknown

WINDOW = 10
WEIGHTS_FOLDER = Path(__file__).parent / "weights"
DESCRIPTION = "detector.json"
# The seeds of the runs that a detector trains on by default. No other work uses them.
TRAINING_RUNS = range(2_000_000, 2_000_400)
SIMULATED = "simulated"  # stands for those runs, in place of a file's digest


class Kind(NamedTuple):
    env_id: str  # its `Dataset` says what the detector reads and predicts
    model: str
    scaling: str
    select: str = "none"
    target: str = ""  # for a regression, the input whose next value it forecasts


KINDS = {
    "energy": Kind("WSNCluster-v0", "cnn-lstm", "min-max", target="energy_j"),
    "loss": Kind("WSNRouting-v0", "cnn-bilstm", "z-score"),
    "leach-ids": Kind("WSNClusterAttack-v0", "stacked-bilstm", "z-score"),
    "rpl-ids": Kind("WSNRoutingAttack-v0", "zcatt-bilstm", "pareto", select="ch-pko"),
}


def find_kind(name: str) -> Kind:
    if name not in KINDS:
        raise unknown("detector", name, KINDS)
    return KINDS[name]
