"""Completing a policy's actions with a quarantine, and with the entries that steer the sink.

Actions here are (n_envs, entries). A ValueError means that they have no shape that fits.
"""

from typing import Any

import numpy as np

from wsn_gym.core.actions import QUARANTINE, ActionMode
from wsn_gym.jit.rows import Array


def without_steering(mode: ActionMode, n_nodes: int, actions: Array) -> Array:
    plain = mode.size(n_nodes) - mode.n_steering
    sizes = (plain, plain - n_nodes) if QUARANTINE in mode.per_node else (plain,)
    if actions.shape[1] in sizes:
        return actions
    if actions.shape[1] - mode.n_steering in sizes:
        return actions[:, : -mode.n_steering]
    raise ValueError("wrong shape")


def with_quarantine(mode: ActionMode, n_nodes: int, actions: Array, barred: Any) -> Array:
    """Any entries that steer stay as they are."""
    own, n_shared, width = (
        without_steering(mode, n_nodes, actions),
        len(mode.shared),
        len(mode.per_node),
    )
    end, dtype = n_shared + n_nodes * width, np.int64 if mode.choices else np.float32
    whole = np.empty((len(actions), end + actions.shape[1] - own.shape[1]), dtype)
    whole[:, :n_shared], whole[:, end:] = actions[:, :n_shared], actions[:, own.shape[1] :]
    given = own[:, n_shared:].reshape(len(own), n_nodes, (own.shape[1] - n_shared) // n_nodes)
    for column in range(width - 1):
        whole[:, n_shared + column : end : width] = given[..., column]
    whole[:, n_shared + width - 1 : end : width] = np.where(barred, 1, 0 if mode.choices else -1)
    return whole


def completed(mode: ActionMode, n_nodes: int, actions: Array) -> Array:
    """What is left out means no node in quarantine, and a sink that stays."""
    if without_steering(mode, n_nodes, actions).shape[1] < mode.size(n_nodes) - mode.n_steering:
        actions = with_quarantine(mode, n_nodes, actions, False)
    return mode.steered(actions) if actions.shape[1] < mode.size(n_nodes) else actions
