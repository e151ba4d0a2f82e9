"""Trying actions on copies of a network."""

from typing import Any

import numpy as np

from wsn_gym.core.task import Task
from wsn_gym.envs.engine.hooks import View, call_checked
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import RUNNING, Network

MOST_CANDIDATES = 100_000
_BYTES_AT_ONCE = 2**22  # of copies, so that they stay in the processor's cache
_NO_OBS = np.empty(0, np.float32)


def try_actions(task: Task, config: Any, batch: Network, actions: Array, steps: int) -> Array:
    """(n_envs, K) summed rewards of (n_envs, K, entries) actions."""
    totals, spare = np.zeros(actions.shape[:2]), batch[0].repeated(1).block.view(np.int64)
    spans = batch.word_spans(task.carried if config.is_still else None)
    for e in np.flatnonzero(batch.records["status"] == RUNNING).tolist():
        if not callable(config.reward):
            task.look_ahead(
                batch.block[e].view(np.int64), spare, spans, actions[e], steps, totals[e]
            )
            continue
        size = max(_BYTES_AT_ONCE // spare.nbytes, 1)
        for start in range(0, actions.shape[1], size):
            part = slice(start, start + size)
            totals[e, part] = _with_own_reward(task, config, batch[e], actions[e, part], steps)
    return totals


def _with_own_reward(task: Task, config: Any, net: Network, actions: Array, steps: int) -> Array:
    """The user's function sees the candidates as a batch of networks."""
    after, totals = net.repeated(len(actions)), np.zeros(len(actions))
    before = type(net)(np.broadcast_to(net.block, after.block.shape), net.records.dtype)
    for step in range(steps):
        before = after.copy() if step else before
        if not (running := before.records["status"] == RUNNING).any():
            break
        task.advance(after.block, actions.ravel(), _NO_OBS, np.empty(len(actions)))
        views = (View(task, config, state, True) for state in (before, after))
        totals += call_checked("reward", totals.shape, running, config.reward, *views)
    return totals
