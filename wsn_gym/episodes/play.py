"""Playing a policy through one episode for each of some seeds."""

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import RUNNING

FIRST_LEADERBOARD_SEED = 1_000_000
_BATCH_NODES = 10_000  # so that a batch stays in the processor's cache
_TIMING_EVERY_STEPS = 128

Build = Callable[[Engine, Sequence[int]], Any]
Watcher = Callable[[Engine, Array], None]


class Episode(NamedTuple):
    seed: int
    metrics: dict[str, float]
    decision_us: float


def batches(seeds: Sequence[int], config: Any, batched: bool) -> list[Sequence[int]]:
    """The groups of seeds that are played together."""
    size = max(1, _BATCH_NODES // config.n_nodes) if batched else 1
    return [seeds[start : start + size] for start in range(0, len(seeds), size)]


def play(
    env_id: str, config: Any, build: Build, seeds: Sequence[int], watch: Watcher | None = None
) -> list[Episode]:
    """Play one batch to its end. `watch` is called after the reset and after each step.

    `decision_us` is always the processor time to decide for one network alone, so that batched
    policies and others compare: a batched one is also timed on single rows, now and then.
    """
    engine = Engine(env_id, config, len(seeds))
    engine.seed(seeds)
    policy, n_envs = build(engine, seeds), len(seeds)
    obs = engine.reset().reshape(n_envs, -1)
    running, shape = np.arange(n_envs), (n_envs, *engine.action_shape)
    timings: list[list[float]] = [[] for _ in seeds]
    memory, starting, step = None, np.ones(n_envs, bool), 0
    while len(running):
        if watch:
            watch(engine, obs)
        seen = obs if len(running) == n_envs else obs[running]
        began = _cpu_s() if n_envs == 1 else 0.0
        decided = policy.predict(seen, state=memory, episode_start=starting, deterministic=True)
        if not isinstance(decided, tuple):
            raise InputError(f"{type(policy).__name__}.predict must return (action, state).")
        actions, memory = decided
        if n_envs == 1:
            timings[0].append(_cpu_s() - began)
        elif step % _TIMING_EVERY_STEPS == 0:
            _time_alone(copy.copy(policy), obs, running, timings)
        obs, _, ended = engine.step(_fill(actions, running, shape), shape)
        obs, step = obs.reshape(n_envs, -1), step + 1
        if ended or step == 1:
            kept = engine.status[running] == RUNNING
            running, starting = running[kept], np.zeros(kept.sum(), bool)
            if n_envs > 1:
                policy.keep_rows(kept)
    if watch:
        watch(engine, obs)
    if n_envs == 1 and step > 1:
        del timings[0][0]  # the first call may compile
    return [
        Episode(seed, engine.metrics(e), 1e6 * sum(timings[e]) / len(timings[e]))
        for e, seed in enumerate(seeds)
    ]


def _time_alone(policy: Any, obs: Array, running: Array, timings: list[list[float]]) -> None:
    policy.predict(obs[running[0]])  # the first call for one row may compile
    for e in running.tolist():
        began = _cpu_s()
        policy.predict(obs[e])
        timings[e].append(_cpu_s() - began)


def _cpu_s() -> float:
    """This thread's processor time, which other work on the machine does not add to."""
    return time.thread_time()


def _fill(actions: Any, running: Array, shape: tuple[int, ...]) -> Any:
    """Actions for the whole batch, from those of the networks still running."""
    if shape[0] == 1 and np.shape(actions) == shape[1:]:
        return np.asarray(actions)[None]
    if len(running) == shape[0]:
        return actions
    filled = np.zeros(shape, actions.dtype)
    filled[running] = actions
    return filled
