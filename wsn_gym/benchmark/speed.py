"""Speed, as a ratio to CartPole stepped in the same run."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np

import wsn_gym
from wsn_gym.benchmark.registry import Entrant
from wsn_gym.core.rows import Array
from wsn_gym.envs.engine import Engine
from wsn_gym.envs.registry import load_task

Work = Callable[[], float]
"""Does a little work, and returns how many network steps that was."""

_REPEATS = 5
_HEAD_SHARE = 0.1
_BURST_NODE_STEPS = 20_000  # between looks at the clock


@dataclass(frozen=True)
class Path:
    """One way of driving one environment."""

    env_id: str
    interface: str  # a key of INTERFACES
    options: dict[str, Any] = field(default_factory=dict)
    n_envs: int = 1
    target: float | None = None  # times CartPole


def steady_action(engine: Engine) -> Array:
    """10% heads, no quarantine, and otherwise the neutral action."""
    mode, n = engine.mode, engine.config.n_nodes
    nodes, size = np.arange(n), round(1 / _HEAD_SHARE)
    values: dict[str, Any] = {"head": 2 * _HEAD_SHARE - 1, "quarantine": -1}
    if mode.choices:
        parents = np.where(nodes % size, nodes // size * size, n)
        values = {"head": nodes % size == 0, "parent": parents, "election": 2}
    rows = np.array([np.broadcast_to(values.get(name, 0), n) for name in mode.per_node]).T
    flat = np.r_[[values.get(name, 0) for name in mode.shared], rows.ravel()]
    return flat.astype(engine.action_space.dtype).reshape(engine.action_shape)


def _stepping(env: gym.Env[Any, Any], action: Any, count: int) -> Work:
    env.reset(seed=0)

    def work() -> float:
        for _ in range(count):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return count

    return work


def _single(path: Path) -> Work:
    env: Any = gym.make(path.env_id, **path.options)
    return _stepping(env, steady_action(env.engine), 1 + _BURST_NODE_STEPS // env.config.n_nodes)


def _batch(env: Any) -> Work:
    actions = np.stack([steady_action(env.engine)] * env.num_envs)

    def work() -> float:
        env.step(actions)
        return env.num_envs

    return work


def _vector(path: Path) -> Work:
    env = gym.make_vec(path.env_id, path.n_envs, **path.options)
    env.reset(seed=0)
    return _batch(env)


def _sb3(path: Path) -> Work:
    env = wsn_gym.make_sb3_vec_env(path.env_id, path.n_envs, 0, **path.options)
    env.reset()
    return _batch(env)


def _parallel(path: Path) -> Work:
    env = wsn_gym.parallel_env(path.env_id, **path.options)
    actions = env.split(steady_action(env.engine))
    env.reset(seed=0)

    def work() -> float:
        env.step(actions)
        if not env.agents:
            env.reset()
        return 1

    return work


def _evaluate(path: Path) -> Work:
    options = dict(path.options)
    policy, seeds = options.pop("policy"), range(path.n_envs)
    return lambda: wsn_gym.evaluate(path.env_id, [policy], seeds, **options)["steps"].sum()


def _policy(path: Path) -> Work:
    """Deciding and stepping, as in a user's own loop."""
    options = dict(path.options)
    entrant = Entrant.of(options.pop("policy"))
    config = entrant.configure(path.env_id, load_task(path.env_id).config.from_options(options))
    env: Any = gym.make(path.env_id, _config=config)
    policy, seen = entrant.build(env.engine, 0), [env.reset(seed=0)[0]]

    def work() -> float:
        seen[0], _, terminated, truncated, _ = env.step(policy.predict(seen[0])[0])
        if terminated or truncated:
            seen[0] = env.reset()[0]
        return 1

    return work


INTERFACES: dict[str, Callable[[Path], Work]] = {
    "gym.make": _single,
    "gym.make_vec": _vector,
    "SB3": _sb3,
    "PettingZoo": _parallel,
    "evaluate": _evaluate,
    "policy": _policy,
}


def measure(path: Path, seconds: float) -> tuple[float, float]:
    """Network steps a second, and their ratio to CartPole's: medians of interleaved repeats."""
    work, cartpole = INTERFACES[path.interface](path), _stepping(gym.make("CartPole-v1"), 0, 200)
    _rate(work, 0), _rate(work, seconds / _REPEATS)  # compile, then warm up
    rates = np.array(
        [(_rate(work, seconds / _REPEATS), _rate(cartpole, seconds / 20)) for _ in range(_REPEATS)]
    )
    return float(np.median(rates[:, 0])), float(np.median(rates[:, 0] / rates[:, 1]))


def _rate(work: Work, seconds: float) -> float:
    began = time.perf_counter()
    steps = work()
    while (elapsed_s := time.perf_counter() - began) < seconds:
        steps += work()
    return steps / elapsed_s
