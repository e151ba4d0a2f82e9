"""The four detectors: what each reads, what it predicts, and how its paper builds it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.inputs.errors import unknown
from wsn_gym.jit.rows import Array

WINDOW = 10
WEIGHTS_FOLDER = Path(__file__).parent / "weights"
NORMAL = "normal"
DESCRIPTION = "detector.json"
# The seeds of the runs that a detector trains on by default. No other work uses them.
TRAINING_RUNS = range(2_000_000, 2_000_400)
SIMULATED = "simulated"  # stands for those runs, in place of a file's digest


class Kind(NamedTuple):
    env_id: str  # where its data comes from
    inputs: tuple[str, ...]
    model: str
    scaling: str
    label: Callable[[Any, Any], Array]  # (n_envs, N), from the state and the config
    looks_ahead: bool = False  # a row's label is read after the next step
    select: str = "none"
    target: str = ""  # for a regression, the input whose next value it forecasts


def _attack(state: Any, config: Any) -> Array:
    """An attacker is normal until it has acted: before that, nothing can tell it."""
    names = np.array([NORMAL, *config.attacks], object)
    return names[np.where(state.first_acted > 0, state.kind[:, :-1] + 1, 0)]


def _loss(state: Any, config: Any) -> Array:
    """Of a second in which a node was done with a packet: did one go unacknowledged?"""
    unacknowledged = state.unacknowledged[:, :-1]
    names = np.array([None, "delivered", "lost"], object)
    return names[np.where(unacknowledged > 0, 2, state.acknowledged[:, :-1] > 0)]


def _names(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_WATCHED = "watchers handed forwarded adverts total_handed total_forwarded total_adverts"
_WATCHED += " forwarding shortfall"
KINDS = {
    "energy": Kind(
        "WSNCluster-v0",
        _names(
            "x_m y_m sink_distance_m direct_cost link_cost energy_j initial_energy_j spent_j head "
            "rounds_since_head round members link_m scarcity price local_scarcity local_price"
        ),
        "cnn-lstm",
        "min-max",
        lambda state, config: np.where(state.spent_j > 0, state.energy_j, np.nan),
        looks_ahead=True,
        target="energy_j",
    ),
    "loss": Kind(
        "WSNRouting-v0",
        _names(
            "parent_snr_db parent_etx noise_db power_dbm queue hops delay_s "
            "attempts failed received sink_distance_m"
        ),
        "cnn-bilstm",
        "z-score",
        _loss,
        looks_ahead=True,
    ),
    "leach-ids": Kind(
        "WSNClusterAttack-v0",
        _names(
            f"{_WATCHED} adverts_heard joins_sent schedules_sent slot head_distance_m "
            "member_distance_m repeats spent_rounds total_led total_repeats adverts_per_lead"
        ),
        "stacked-bilstm",
        "z-score",
        _attack,
    ),
    "rpl-ids": Kind(
        "WSNRoutingAttack-v0",
        _names(
            f"{_WATCHED} requests version_raises claimed_rank rank_change rank_lead mean_rank_lead "
            "total_requests total_version_raises request_rate sink_distance_m noise_db rank hops"
        ),
        "zcatt-bilstm",
        "pareto",
        _attack,
        select="ch-pko",
    ),
}


def find_kind(name: str) -> Kind:
    if name not in KINDS:
        raise unknown("detector", name, KINDS)
    return KINDS[name]
