"""Speed, as a ratio to CartPole stepped in the same run."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import gymnasium as gym
import numpy as np
import pandas as pd

import wsn_gym
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.registry import load_task, reference_to
from wsn_gym.inputs.specs import parse_value
from wsn_gym.jit.rows import Array
from wsn_gym.policies.registry import PolicySpec
from wsn_gym.policies.tuning import untuned

Work = Callable[[], float]
"""Does a little work, and returns how many network steps that was."""

_REPEATS = 5
_WARM_UP_STEPS, _WARM_UP_S = 100, 15
_BURST_NODE_STEPS = 20_000  # between looks at the clock


@dataclass(frozen=True)
class Path:
    """One way of driving one environment."""

    env_id: str
    interface: str  # a key of INTERFACES
    options: dict[str, Any] = field(default_factory=dict)
    n_envs: int = 1
    target: float | None = None  # times CartPole
    variant: str = ""  # a name among its `Timing.actions`, if not the usual one

    def resolved(self) -> Path:
        """With the benchmark's own layouts as arrays, and with the code that options name."""
        options, task = dict(self.options), load_task(self.env_id)
        if (shape := options.get("layout")) in ("line", "spot", "hill"):
            n = options.get("n_nodes", task.config.from_options({}).n_nodes)
            options["layout"] = _points_m(shape, n, task.timing.line_m(n))
        if self.interface != "command line":
            options = {k: _loaded(v) if k != "policy" else v for k, v in options.items()}
        return replace(self, options=options)

    def state_bytes(self) -> int:
        loaded = replace(self, interface="gym.make").resolved()
        options = {k: v for k, v in loaded.options.items() if k not in ("policy", "threads")}
        return Engine.from_options(self.env_id, options | {"detectors": []}).state.block.nbytes


def _points_m(shape: str, n_nodes: int, length_m: float) -> Array:
    along_m, across_m = np.random.default_rng(0).uniform(0, length_m, (2, n_nodes))
    if shape == "hill":
        return np.column_stack([along_m, across_m, 0.1 * np.minimum(along_m, length_m - along_m)])
    return np.column_stack([along_m * (shape == "line"), np.zeros(n_nodes)])


def _loaded(value: Any) -> Any:
    return parse_value(value) if isinstance(value, str) else value


def steady_action(engine: Engine, variant: str = "") -> Array:
    """The action that is repeated while the environment is timed."""
    mode, n, actions = engine.mode, engine.config.n_nodes, engine.task.timing.actions
    values = actions[variant or next(iter(actions))](mode, n)
    rows = np.array([np.broadcast_to(values.get(name, 0), n) for name in mode.per_node]).T
    flat = np.r_[[values.get(name, 0) for name in mode.shared], rows.ravel()]
    flat = mode.steered(flat, np.array([0.6, 0.8])) if mode.steers else flat
    return flat.astype(engine.action_space.dtype).reshape(engine.action_shape)


def _warm_up(step: Work) -> None:
    """Play past a routed network's first seconds, which are its busiest, unless that takes long."""
    deadline_s = time.perf_counter() + _WARM_UP_S
    for _ in range(_WARM_UP_STEPS):
        if time.perf_counter() < deadline_s:
            step()


def _stepping(env: gym.Env[Any, Any], action: Any, count: int) -> Work:
    env.reset(seed=0)

    def work(count: int = count) -> float:
        for _ in range(count):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return count

    _warm_up(lambda: work(1))
    return work


def _single(path: Path) -> Work:
    env: Any = gym.make(path.env_id, **path.options)
    return _stepping(
        env, steady_action(env.engine, path.variant), 1 + _BURST_NODE_STEPS // env.config.n_nodes
    )


def _batch(env: Any, variant: str) -> Work:
    actions = np.stack([steady_action(env.engine, variant)] * env.num_envs)

    def work() -> float:
        env.step(actions)
        return env.num_envs

    _warm_up(work)
    return work


def _vector(path: Path) -> Work:
    env = gym.make_vec(path.env_id, path.n_envs, **path.options)
    env.reset(seed=0)
    return _batch(env, path.variant)


def _sb3(path: Path) -> Work:
    env = wsn_gym.make_sb3_vec_env(path.env_id, path.n_envs, 0, **path.options)
    env.reset()
    return _batch(env, path.variant)


def _what_if(path: Path) -> Work:
    """Each candidate counts as a step."""
    env: Any = gym.make(path.env_id, **path.options).unwrapped
    actions = np.stack([steady_action(env.engine, path.variant)] * path.n_envs)
    env.reset(seed=0)
    return lambda: len(env.what_if(actions))


def _parallel(path: Path) -> Work:
    env = wsn_gym.parallel_env(path.env_id, **path.options)
    actions = env.split(steady_action(env.engine, path.variant))
    env.reset(seed=0)

    def work() -> float:
        env.step(actions)
        if not env.agents:
            env.reset()
        return 1

    _warm_up(work)
    return work


def _evaluate(path: Path) -> Work:
    options = dict(path.options)
    policy, seeds = options.pop("policy"), range(path.n_envs)
    return lambda: wsn_gym.evaluate(path.env_id, [policy], seeds, **options)["steps"].sum()


def _policy(path: Path) -> Work:
    """Deciding and stepping, as in a user's own loop."""
    options = dict(path.options)
    policy_spec = PolicySpec.of(options.pop("policy"))
    config = policy_spec.configure(path.env_id, load_task(path.env_id).config.from_options(options))
    env: Any = gym.make(path.env_id, _config=config)
    with untuned():
        policy, seen = policy_spec.build(env.engine, 0), [env.reset(seed=0)[0]]

    def work() -> float:
        seen[0], _, terminated, truncated, _ = env.step(policy.predict(seen[0])[0])
        if terminated or truncated:
            seen[0] = env.reset()[0]
        return 1

    return work


def _command_line(path: Path) -> Work:
    """A whole leaderboard in a new process, from its start to its files."""
    options = dict(path.options)
    policy = options.pop("policy")

    def work() -> float:
        with tempfile.TemporaryDirectory() as out:
            if isinstance(points_m := path.options.get("layout"), np.ndarray):
                options["layout"] = f"{out}/layout.txt"
                np.savetxt(options["layout"], points_m)
            words = ["leaderboard", reference_to(path.env_id), "--policy", policy, "--no-bound"]
            words += ["--seeds", str(path.n_envs), "--jobs", "1", "--out", out]
            words += [w for k, v in options.items() for w in ("--set", f"{k}={v}")]
            subprocess.run(
                [sys.executable, "-m", "wsn_gym.cli", *words], check=True, capture_output=True
            )
            return float(pd.read_csv(f"{out}/episodes.csv")["steps"].sum())

    return work


INTERFACES: dict[str, Callable[[Path], Work]] = {
    "gym.make": _single,
    "gym.make_vec": _vector,
    "SB3": _sb3,
    "what_if": _what_if,
    "PettingZoo": _parallel,
    "evaluate": _evaluate,
    "policy": _policy,
    "command line": _command_line,
}


def measure(path: Path, seconds: float) -> tuple[float, float]:
    """Network steps a second, and their ratio to CartPole's: medians of interleaved repeats."""
    work = INTERFACES[path.interface](path.resolved())
    cartpole = _stepping(gym.make("CartPole-v1"), 0, 200)
    repeats = 1 if path.interface == "command line" else _REPEATS
    if repeats > 1:
        _rate(work, 0), _rate(work, seconds / repeats)  # compile, then warm up
    rates = np.array(
        [(_rate(work, seconds / repeats), _rate(cartpole, seconds / 20)) for _ in range(repeats)]
    )
    return float(np.median(rates[:, 0])), float(np.median(rates[:, 0] / rates[:, 1]))


def _rate(work: Work, seconds: float) -> float:
    began = time.perf_counter()
    steps = work()
    while (elapsed_s := time.perf_counter() - began) < seconds:
        steps += work()
    return steps / elapsed_s
