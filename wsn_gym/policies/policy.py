"""The base class of every protocol, ours and users'."""

import inspect
import math
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from wsn_gym.core.actions import QUARANTINE
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.engine.validation import as_extremes
from wsn_gym.envs.unwrapping import engine_of, has_engine
from wsn_gym.inputs.errors import InputError, whole_number
from wsn_gym.jit.rows import Array
from wsn_gym.physics.streams import uniform_rows
from wsn_gym.policies.actions import completed, with_quarantine
from wsn_gym.policies.columns import Columns
from wsn_gym.policies.declaration import Declaration
from wsn_gym.policies.draws import row_keys
from wsn_gym.policies.parameters import check_parameters
from wsn_gym.policies.tuning import TUNED, Search, search_in_turn, starts, trial


class Policy(Declaration):
    """A protocol. Subclass it and write `act`.

    A policy sees the observation and the static `config`, nothing else. Its class attributes are
    its parameters: keyword arguments set them, and annotations validate them.

    Args:
        env: The environment, or a batch, for which it is made.
        seed: The seed of its own draws. None gives a fresh one.
        **params: Values for its parameters.

    Example:
        >>> class Richest(Policy):
        ...     n_heads: int = 5
        ...     def act(self, obs):
        ...         place = (-self.columns(obs)["energy_j"]).argsort().argsort()
        ...         return np.where(place < self.n_heads, 1.0, -1.0)
        >>> env = gym.make("WSNCluster-v0")
        >>> action, _ = Richest(env, n_heads=3).predict(env.reset(seed=0)[0])
        >>> int((action > 0).sum())
        3
    """

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        engine = engine_of(env)
        self.env_id: str = engine.task.id
        self.config: Any = engine.config
        self.feature_names = engine.observation_space.feature_names
        self.action_names = engine.observation_space.action_names
        self.action_space: Any = engine.action_space
        self.params = self.check_params(params)
        vars(self).update(self.params)
        self._features = engine.features_by_name
        self._action_shape, self._mode = engine.action_shape, engine.mode
        self.check_runs_on(self.env_id)
        self._check_environment(self.needs(self.env_id, self.params))
        vars(self).update({name: getattr(self.config, name) for name in self.timers})
        self._call: dict[str, Any] = {}
        self.reseed(secrets.randbits(63) if seed is None else whole_number("A seed", seed, 0))
        self._tune()

    def act(self, obs: Array) -> Array:
        """Decide for a batch of networks.

        Args:
            obs: (n_envs, N * features) observations.

        Returns:
            The actions, with a row for each network.
        """
        raise NotImplementedError(f"{type(self).__name__} must define act(self, obs).")

    def predict(
        self,
        obs: Array,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Any]:
        """The call of a Stable-Baselines3 model.

        Args:
            obs: One observation, or a batch.
            state: The memory that the last call returned, for a recurrent model.
            episode_start: Which networks have just been reset, for a recurrent model.
            deterministic: Passed on to a model that the policy asks.

        Returns:
            The action or the batch of actions, and the memory.
        """
        obs, width = np.asarray(obs), self.config.n_nodes * len(self._features)
        if obs.ndim not in (1, 2) or obs.shape[-1] != width:
            raise InputError(
                f"The observation has shape {obs.shape}, but this policy was made for an "
                f"environment whose observations have shape ({width},)."
            )
        self._call = {
            "state": state,
            "episode_start": episode_start,
            "deterministic": deterministic,
        }
        actions = self._as_numbers(self.act(obs.reshape(-1, width)))
        shape = obs.shape[:-1] + self._action_shape
        try:
            if actions.size != math.prod(shape):
                given = actions.reshape(obs.size // width, -1)
                actions = completed(self._mode, self.config.n_nodes, given)
            return actions.reshape(shape), self._call["state"]
        except ValueError:
            raise InputError(
                f"{type(self).__name__}.act returned shape {actions.shape}, but "
                f"action={self.config.action!r} takes shape {shape}."
            ) from None

    def _as_numbers(self, actions: Any) -> Array:
        return np.asarray(actions) if self._mode.choices else as_extremes(np.asarray(actions))

    def delegate(self, other: Any, obs: Array, **arguments: Any) -> Array:
        """From within `act`, ask another policy or model as this one was asked.

        The other's memory and the `deterministic` flag are passed on.

        Args:
            other: Anything with `predict`.
            obs: The observations that it is to see.
            **arguments: Further arguments of its `predict`.

        Returns:
            Its actions.
        """
        actions, self._call["state"] = other.predict(obs, **self._call, **arguments)
        return actions

    def columns(self, obs: Array) -> Columns:
        """Read an observation by name, in physical units: `self.columns(obs)["energy_j"]`.

        Args:
            obs: One observation, or a batch.

        Returns:
            A mapping from each feature's name to its (N,) or (n_envs, N) values.
        """
        return Columns(np.asarray(obs), self._features)

    def locate_column(self, name: str) -> tuple[int, float, float]:
        """Find a column for compiled code, which then calls `decode_column`.

        Args:
            name: The feature's name.

        Returns:
            Its index in a row, its scale and its offset.
        """
        index, feature = self._features[name]
        return index, feature.scale, feature.offset

    def quarantine(self, actions: Array, barred: Any) -> Array:
        """Add a quarantine to actions. If `act` returns actions without one, no node is in it.

        Args:
            actions: (n_envs, ...) actions, which may be those of the environment without attacks.
            barred: (n_envs, N) bool: the nodes to put in quarantine.

        Returns:
            The actions for the environment under attack.
        """
        if QUARANTINE not in self._mode.per_node:
            raise InputError(f"{self.env_id} has no quarantine. Only the attack environments have.")
        actions = self._as_numbers(actions).reshape(len(actions), -1)
        return with_quarantine(self._mode, self.config.n_nodes, actions, barred)

    def steer(self, actions: Array, velocity: Array) -> Array:
        """Add the entries that steer the sink. If `act` returns actions without them, it stays.

        Args:
            actions: (n_envs, ...) actions for the nodes.
            velocity: (n_envs, 2) the sink's move along x and y, as shares of its speed.

        Returns:
            The actions for an environment with `sink_speed_m_per_step` above 0.
        """
        if not self._mode.steers:
            raise InputError("The sink cannot move. Set sink_speed_m_per_step above 0.")
        mode, n_nodes = self._mode, self.config.n_nodes
        whole = completed(mode, n_nodes, self._as_numbers(actions).reshape(len(actions), -1))
        return mode.steered(whole[:, : -mode.n_steering], velocity)

    def reseed(self, seed: int | Sequence[int]) -> None:
        """Restart the policy's randomness.

        Args:
            seed: A seed for each row of a batch. One seed s gives the rows s, s + 1, and so on.
        """
        self._seeds = np.array(
            [int(s) % 2**64 for s in np.ravel(np.array(seed, object))], np.uint64
        )
        self._draws = 0
        self.seed = int(self._seeds[0])
        self.rng = np.random.default_rng(self.seed)

    def connect(self, env: Any) -> None:
        """Called before the policy plays.

        Args:
            env: The environment in which it is about to play.
        """
        if "oracle" in self.tags:
            if not has_engine(env):
                raise InputError(
                    f"{type(self).__name__} reads the live simulation, so it needs one of our own "
                    "front ends, such as gym.make_vec without a vectorization_mode."
                )
            self.attach(engine_of(env))

    def attach(self, engine: Engine) -> None:
        """Called for policies tagged `oracle` alone.

        Args:
            engine: The live simulation. Its `state` holds the ground truth.
        """

    def keep_rows(self, kept: Array) -> None:
        """Called when the batch goes on with only some of its networks.

        Args:
            kept: The rows that go on.
        """
        self._seeds = self._seeds[kept]

    def draw_keys(self, n_envs: int) -> Array:
        """Keys for the draws of compiled code. Each depends on its own network's seed alone.

        Args:
            n_envs: The size of the batch.

        Returns:
            (n_envs,) fresh uint64 keys.
        """
        if len(self._seeds) != n_envs:
            self._seeds = self._seeds[0] + np.arange(n_envs, dtype=np.uint64)
        self._draws += 1
        return row_keys(self._seeds, self._draws)

    def uniform(self, n_envs: int, size: int) -> Array:
        """Random numbers. Each row depends on its own network's seed alone.

        Args:
            n_envs: The size of the batch.
            size: How many each network gets.

        Returns:
            (n_envs, size) fresh draws on [0, 1).
        """
        return uniform_rows(self.draw_keys(n_envs), size)

    def searches(self) -> Mapping[str, Search]:
        """Override this to have parameters tuned on training seeds.

        Returns:
            A `Search` for each parameter whose default is `TUNED`, in the order to search them.
        """
        return {}

    def _tune(self) -> None:
        unset = {name: s for name, s in self.searches().items() if getattr(self, name) is TUNED}
        self.params |= starts(unset)
        self.params |= search_in_turn(
            unset, lambda n_seeds, values: self.trial(n_seeds, **values), self.tuning_passes
        )
        vars(self).update(self.params)

    def trial(self, n_seeds: int, **params: Any) -> tuple[float, ...]:
        """Try parameters on training seeds. Results are kept for the life of the process.

        Args:
            n_seeds: How many episodes to play.
            **params: The parameters to change.

        Returns:
            The mean of each tuning goal. More is better.
        """
        return trial(type(self), self.env_id, self.config, self.params | params, n_seeds)

    @classmethod
    def parameters(cls) -> dict[str, Any]:
        """The policy's parameters.

        Returns:
            Each one's default, by name.
        """
        return {
            name: value
            for name in dir(cls)
            if not (name.startswith("_") or name.isupper() or hasattr(Policy, name))
            and not inspect.isroutine(value := inspect.getattr_static(cls, name))
            and not inspect.isdatadescriptor(value)
        }

    @classmethod
    def check_params(cls, params: Mapping[str, Any]) -> dict[str, Any]:
        """Validate parameters against their annotations.

        Args:
            params: The values that were given.

        Returns:
            The same values, in their annotated types.
        """
        return check_parameters(cls, params)

    def refuse_unused(self, names: Iterable[str], where: str) -> None:
        """Raise `InputError` if a parameter was given that would have no effect.

        Args:
            names: The parameters that have no effect.
            where: The end of the message, such as "on WSNCluster-v0".
        """
        for name in sorted(self.params.keys() & set(names)):
            raise InputError(f"{type(self).__name__}'s parameter {name} has no effect {where}.")

    def _check_environment(self, needed: Mapping[str, Any]) -> None:
        name = type(self).__name__
        self.config.refuse_world_options(name, needed)
        if lacking := self._lacking(needed):
            options = ", ".join(f"{option}={value!r}" for option, value in lacking.items())
            raise InputError(f"{name} needs other options. Make the environment with {options}.")

    def _lacking(self, needed: Mapping[str, Any]) -> dict[str, Any]:
        return dict(self.config.forbids(needed))
