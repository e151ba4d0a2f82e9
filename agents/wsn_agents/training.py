"""The Python form of `wsn-gym train`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wsn_agents.learning import loop
from wsn_agents.learning.recipe import make_recipe
from wsn_gym.commands import late_progress, whole_number
from wsn_gym.models import one_thread


def train(
    env_id: str,
    algo: str,
    out: str | os.PathLike[str],
    network: Any = None,
    steps: int | None = None,
    seed: int = 0,
    *,
    hp: Mapping[str, Any] | None = None,
    **options: Any,
) -> Path:
    """Train an agent, and keep the one that is best on validation seeds.

    With a reward of your own and no `rank_by`, it keeps the latest. The same call goes on
    after an interruption.

    Args:
        env_id: The environment's id.
        algo: The algorithm, such as "grpo", "es" or "ppo".
        out: The run's folder.
        network: For "grpo" and "es", your own `torch.nn.Module` class. It is made as
            `network(n_features, n_outputs)`, and maps (batch, N, features) to (batch, N, outputs).
        steps: How long to train. The default takes a few minutes.
        seed: The training seed.
        hp: Further hyperparameters, by the names that `--hp` takes.
        **options: Options of the environment, such as your own reward, features or events.

    Returns:
        The folder, which is a policy.

    Example:
        >>> small = {"n_nodes": 10, "initial_energy_j": 0.05}
        >>> train("WSNCluster-v0", "grpo", "agent", steps=16, hp={"validations": 1}, **small).name
        'agent'
    """
    given = options | ({"network": network} if network is not None else {})
    changes = dict(hp or {}) | ({"steps": steps} if steps is not None else {})
    recipe = make_recipe(
        env_id,
        algo,
        whole_number("seed", seed, 0),
        [f"{name}={_describe(value)}" for name, value in sorted(given.items())],
        [f"{name}={value!r}" for name, value in changes.items()],
        given=given,
    )
    with one_thread(), late_progress() as report:  # these networks are too small to gain from more
        loop.train(recipe, Path(out), report)
    return Path(out)


def _describe(value: Any) -> str:
    """Text for the run's record."""
    if isinstance(value, Mapping):
        return repr({name: _describe(item) for name, item in value.items()})
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_describe, value))}]"
    if isinstance(value, str | int | float | os.PathLike | None):
        return str(value)
    if hasattr(value, "__array__"):
        return repr(np.asarray(value).tolist())
    return f"<{getattr(value, '__qualname__', type(value).__qualname__)}>"
