"""The upper bound on an environment's score."""

from typing import Any

import numpy as np

from wsn_gym.core.task import Task
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.unwrapping import engines_of
from wsn_gym.inputs.errors import InputError


def why_unbounded(task: Task, config: Any) -> str | None:
    """Why the bound does not apply to these options, or None if it does."""
    return task.bound.why_not(config) if task.bound else f"{task.id} has none"


def bounds_of(engine: Engine) -> list[float]:
    if reason := why_unbounded(engine.task, engine.config):
        raise InputError(f"There is no lifetime bound here: {reason}.")
    engine.require_started()
    assert engine.task.bound
    return [engine.task.bound.compute(engine.config, engine.state[e]) for e in range(engine.n_envs)]


def lifetime_bound(env: Any) -> Any:
    """The most rounds that any policy can complete, from full batteries.

    It is the bound of the environment's track, which the option `relaying` sets.

    Args:
        env: A clustering environment or a batch of them, after `reset`.

    Returns:
        The bound for the present layout. A batch gives an array.

    Raises:
        InputError: With harvesting, mobility, a moving sink, events, attacks or
            more than 2,000 nodes.

    Example:
        >>> env = gym.make("WSNCluster-v0", n_nodes=10)
        >>> obs, info = env.reset(seed=0)
        >>> lifetime_bound(env) > 100
        True
    """
    bounds = [bound for engine in engines_of(env) for bound in bounds_of(engine)]
    return np.array(bounds) if hasattr(env.unwrapped, "num_envs") else bounds[0]
