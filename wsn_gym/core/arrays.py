"""A batch's state as users' own functions see it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.core.quantities import MOST_J, MOST_M
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array
from wsn_gym.physics.ledger import set_batteries
from wsn_gym.physics.network import Network


class Exposed(NamedTuple):
    """An array that users' rewards, features, metrics and events may read.

    Args:
        meaning: Its shape and what it holds.
        read: A function from a batch's state to the array.
        rewards_only: Whether it rests on ground truth, so that no feature may read it.
        write: If events may change it, a function of a batch's state, the new array, and an
            (n_envs,) mask of the networks to change.

    Example:
        >>> alive = Exposed("(n_envs, N) bool", lambda state: state.alive)
    """

    meaning: str
    read: Callable[[Any], Array]
    rewards_only: bool = False
    write: Callable[[Any, Array, Array], None] | None = None


def _axes_m(state: Network, of_sinks: bool) -> list[Array]:
    """Views of x, y and any z. The state is a batch's, or one network's."""
    records = state.records
    n_nodes, has_heights = records["n_nodes"].item(0), records["has_heights"].item(0)
    part = slice(n_nodes, None) if of_sinks else slice(n_nodes)
    return [records[name][..., part] for name in ("x_m", "y_m", "z_m")[: 2 + has_heights]]


def nodes_m(state: Network) -> Array:
    """(..., N, 2), or with heights (..., N, 3)."""
    return np.stack(_axes_m(state, False), axis=-1)


def sinks_m(state: Network) -> Array:
    """(..., sinks, 2), or with heights (..., sinks, 3)."""
    return np.stack(_axes_m(state, True), axis=-1)


def sink_m(state: Network) -> Array:
    """As `sinks_m`, but a single sink has no axis of sinks."""
    found = sinks_m(state)
    return found[..., 0, :] if found.shape[-2] == 1 else found


def mark_moved(state: Network, points_m: Array, chosen: Array) -> None:
    """Tell the kernels of the chosen networks that events moved something to these points."""
    if np.abs(points_m[chosen]).max(initial=0) > MOST_M:
        raise InputError(f"a coordinate is beyond {MOST_M:g} m.")
    state.records["was_moved"][chosen] = True


def _move(state: Network, of_sinks: bool, points_m: Array, chosen: Array) -> None:
    mark_moved(state, points_m, chosen)
    for k, axis_m in enumerate(_axes_m(state, of_sinks)):
        np.copyto(axis_m, points_m[..., k].reshape(axis_m.shape), where=chosen[:, None])


def _charge(state: Network, energy_j: Array, chosen: Array) -> None:
    wrong = ((energy_j < 0) | (energy_j > MOST_J)) & state.alive & chosen[:, None]
    for e, node in np.argwhere(wrong)[:1] if wrong.any() else ():
        raise InputError(
            f"node {node} would have {energy_j[e, node]:g} J. An energy cannot be negative, or "
            f"above {MOST_J:g} J."
        )
    set_batteries(state, energy_j, chosen)


NETWORK_ARRAYS = {
    "positions": Exposed(
        "(n_envs, N, 2) metres, or with heights (n_envs, N, 3)",
        nodes_m,
        write=lambda s, *change: _move(s, False, *change),
    ),
    "sink": Exposed(
        "(n_envs, 2) metres, or 3 with heights. Several sinks are (n_envs, sinks, 2)",
        sink_m,
        write=lambda s, *change: _move(s, True, *change),
    ),
    "alive": Exposed("(n_envs, N) bool", lambda s: s.alive),
    "energy_j": Exposed("(n_envs, N) energy left", lambda s: s.energy_j, write=_charge),
    "initial_energy_j": Exposed("(n_envs, N) full battery", lambda s: s.initial_energy_j),
    "spent_j": Exposed("(n_envs, N) energy spent in the last step", lambda s: s.spent_j),
    "step": Exposed("(n_envs,) steps played", lambda s: s.step),
}
