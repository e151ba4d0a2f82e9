"""Playing a trained model as it was trained, or refusing to."""

import inspect
from annotationlib import Format
from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_gym.core.features import Feature
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.registry import load_task
from wsn_gym.envs.spaces import NodeBox
from wsn_gym.envs.unwrapping import engines_of
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array
from wsn_gym.policies.policy import Policy


class ModelPolicy(Policy):
    """A policy that asks a model, and gives it action masks if it was trained with them.

    Args:
        env: The environment.
        seed: The seed of the policy's own draws.
        **params: Its parameters.

    Example:
        >>> class Wrapped(ModelPolicy):
        ...     model = None
        ...     def act(self, obs):
        ...         return self.ask(self.model, obs)
    """

    _masked = False
    _by_row = False  # the model reads one node's row, and gives that node's action

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        self._env = env if self._mode.masks else None

    def _lacking(self, needed: Mapping[str, Any]) -> dict[str, Any]:
        """Under a looser rule, the same action of a model may mean something else."""
        return dict(self.config.lacks(needed))

    def connect(self, env: Any) -> None:
        super().connect(env)
        self._env = env if self._masked else None

    def feature(self, name: str) -> Feature:
        """A column's description.

        Args:
            name: One of `feature_names`.

        Returns:
            Its `Feature`, from which a `NodeBox` can be made.
        """
        return self._features[name][1]

    def ask(self, model: Any, obs: Array) -> Array:
        """Ask a model from within `act`.

        Args:
            model: Anything with the `predict` of Stable-Baselines3.
            obs: The observations that it is to see.

        Returns:
            Its actions.
        """
        if self._by_row:
            return self._ask_each_node(model, obs)
        if not self._masked:
            return self.delegate(model, obs)
        return self.delegate(model, obs, action_masks=self._masks(obs))

    def _ask_each_node(self, model: Any, obs: Array) -> Array:
        n_nodes, extra = self.config.n_nodes, {}
        if (starts := self._call.get("episode_start")) is not None:
            self._call["episode_start"] = np.repeat(starts, n_nodes)
        if self._masked:
            masks = self._masks(obs).reshape(len(obs) * n_nodes, -1)
            extra["action_masks"] = masks[:, : sum(self._mode.of_one_node().choices)]
        actions = self.delegate(model, obs.reshape(len(obs) * n_nodes, -1), **extra)
        return np.reshape(actions, (len(obs), -1))

    def _masks(self, obs: Array) -> Array:
        masks = np.concatenate([engine.action_masks() for engine in engines_of(self._env)])
        if len(masks) != len(obs):
            raise InputError(
                f"This model takes its action masks from the {len(masks)} networks that it was "
                f"made for, but it got {len(obs)} observations."
            )
        return masks


class _AsTrained(ModelPolicy):
    def __init__(self, env: Any, model: Any, normaliser: Any, masked: bool, by_row: bool) -> None:
        super().__init__(env)
        self._by_row = by_row
        self._model, self._normaliser, self._masked = model, normaliser, masked

    def act(self, obs: Array) -> Array:
        if self._normaliser:
            seen = obs.reshape(-1, *self._normaliser.observation_space.shape)
            obs = self._normaliser.normalize_obs(seen).reshape(obs.shape)
        return self.ask(self._model, obs)


def takes_masks(model: Any) -> bool:
    """Whether a model was trained with action masks, as MaskablePPO is.

    Args:
        model: Anything with `predict`.

    Returns:
        True if it must be given `action_masks`.

    Example:
        >>> takes_masks(wsn_gym.Policy(gym.make("WSNCluster-v0")))
        False
    """
    accepts = (
        "action_masks"
        in inspect.signature(model.predict, annotation_format=Format.STRING).parameters
    )
    return getattr(model, "trained_with_masks", accepts)


def as_trained(label: str, model: Any, engine: Engine) -> Any:
    """The model, with the normaliser and the masks that it learned with."""
    space, own = getattr(model, "observation_space", None), engine.observation_space
    if getattr(space, "feature_names", own.feature_names) != own.feature_names:
        raise InputError(
            f"{label} was trained on other features than these options give. "
            "Save it with wsn_agents.save, and it finds its own by name."
        )
    by_row = getattr(space, "shape", None) == (len(own.feature_names),) and not engine.mode.shared
    if by_row and not isinstance(space, NodeBox):
        space = engine.row_space()
    normaliser = None
    if hasattr(model, "get_vec_normalize_env"):  # a model of Stable-Baselines3
        normaliser = model.get_vec_normalize_env()
        normaliser = normaliser if normaliser and normaliser.norm_obs else None
        if normaliser and not by_row and space.shape != own.shape:  # type: ignore[union-attr]
            raise InputError(f"{label} has a normaliser, so it runs only at its own n_nodes.")
        seen = own if space == own and not by_row else space
        refuse_wrapped(label, seen, model.action_space, None if normaliser else model._last_obs)
    masked = bool(engine.mode.masks) and takes_masks(model)
    wraps = normaliser or masked or by_row
    return _AsTrained(engine, model, normaliser, masked, by_row) if wraps else model


def refuse_wrapped(label: str, space: Any, action_space: Any, last_obs: Any) -> None:
    """Raise `InputError` for a model that learned under wrappers that changed what it saw or did.

    Args:
        label: What the error calls the model.
        space: Its observation space.
        action_space: Its action space.
        last_obs: The last observation that it saw, or None. It shows any rescaling.

    Example:
        >>> env = gym.make("WSNCluster-v0")
        >>> refuse_wrapped("My model", env.observation_space, env.action_space, None)
    """
    if not isinstance(space, NodeBox):
        raise InputError(
            f"{label} was not trained on a wsn-gym environment's own observations. Train it "
            "without wrappers that change them, or wrap it in a wsn_gym.Policy that does the same."
        )
    if last_obs is not None and not ((space.low <= last_obs) & (last_obs <= space.high)).all():
        raise InputError(
            f"{label} was trained on rescaled observations, as under VecNormalize, and its "
            "normaliser is not here. Load the model with env= its VecNormalize and evaluate that "
            "object, or train with norm_obs=False: observations are already scaled."
        )
    mode = load_task(space.env_id).actions[space.requires["action"]]
    own = mode._replace(steers=space.steers).space(space.n_nodes)
    if space.one_row:  # the number of parents to choose from is that of its training
        own = mode.node_space(int(action_space.nvec[0]) - 1 if hasattr(action_space, "nvec") else 1)
    if action_space != own:
        raise InputError(f"{label} was trained under a wrapper that changed its actions.")
