"""The base class of every protocol, ours and users'."""

import functools
import inspect
import math
import secrets
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from wsn_gym.core.actions import QUARANTINE
from wsn_gym.envs.engine import Engine
from wsn_gym.envs.registry import load_task
from wsn_gym.envs.unwrapping import engine_of
from wsn_gym.envs.validation import as_extremes
from wsn_gym.inputs.errors import InputError, whole_number
from wsn_gym.jit.rows import Array
from wsn_gym.policies.columns import Columns
from wsn_gym.policies.draws import row_keys, uniform_rows
from wsn_gym.policies.parameters import check_parameters
from wsn_gym.policies.tuning import TUNED, Search, climb, trial


class Policy:
    """A protocol. Subclass it and write `act`.

    A policy sees the observation and the static `config`, nothing else. Its class attributes are
    its parameters: keyword arguments set them, and annotations validate them.
    """

    requires: ClassVar[Mapping[str, Any]] = {}
    """Options of its protocol, such as `{"action": "tree"}`: the action mode, signalling and its
    timers, detectors and features. A list of `detectors`, even an empty one, spares `evaluate`
    the running of any other."""
    envs: ClassVar[tuple[str, ...]] = ()
    """The environments it runs on. Empty means all."""
    tags: ClassVar[Sequence[str]] = ()
    """What tables say of it: `centralised`, `learned`, `style`, `oracle`."""
    batched: ClassVar[bool] = False
    """True promises no memory between calls and no randomness but `uniform` and `draw_keys`.
    `evaluate` then decides for many networks in one call; otherwise each gets its own policy."""
    wraps_base: ClassVar[bool] = False
    """True says that its parameter `base` names another policy, as a defence's does."""
    tuning_options: ClassVar[Mapping[str, Any]] = {}
    """Options under which parameters are searched, in place of the environment's."""

    def __init_subclass__(cls) -> None:
        if "batched" not in vars(cls):  # a promise is not inherited: the subclass may add memory
            cls.batched = False

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        engine = engine_of(env)
        self.env_id: str = engine.task.id
        self.config: Any = engine.config
        self.feature_names = engine.observation_space.feature_names
        self.action_names = engine.observation_space.action_names
        self.action_space: Any = engine.action_space
        self.params = self.check_params(params)
        vars(self).update(self.params)
        self._features = {f.name: (k, f) for k, f in enumerate(engine.features)}
        self._action_shape, self._mode = engine.action_shape, engine.mode
        self.check_runs_on(self.env_id)
        self._check_environment(self.needs(self.env_id, self.params))
        self._call: dict[str, Any] = {}
        self.reseed(secrets.randbits(63) if seed is None else whole_number("A seed", seed, 0))
        self._tune()

    def act(self, obs: Array) -> Array:
        """Actions, a row for each network, from observations shaped (n_envs, N * features)."""
        raise NotImplementedError(f"{type(self).__name__} must define act(self, obs).")

    def predict(
        self,
        obs: Array,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = True,
    ) -> tuple[Array, Any]:
        """The call of a Stable-Baselines3 model, for one observation or a batch."""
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
            if self._mode.per_node[-1:] == (QUARANTINE,) and actions.size != math.prod(shape):
                actions = self.quarantine(actions.reshape(obs.size // width, -1), False)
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
        """
        actions, self._call["state"] = other.predict(obs, **self._call, **arguments)
        return actions

    def columns(self, obs: Array) -> Columns:
        """Features by name, in physical units: `self.columns(obs)["energy_j"]`."""
        return Columns(np.asarray(obs), self._features)

    def locate_column(self, name: str) -> tuple[int, float, float]:
        """A column's index in a row, its scale and its offset, for compiled code."""
        index, feature = self._features[name]
        return index, feature.scale, feature.offset

    def quarantine(self, actions: Array, barred: Any) -> Array:
        """(n_envs, ...) actions under attack, with the (n_envs, N) `barred` nodes in quarantine.

        `actions` may be those of the environment without attacks. If `act` returns such
        actions, nobody is barred.
        """
        mode, n_nodes = self._mode, self.config.n_nodes
        actions = self._as_numbers(actions).reshape(len(actions), -1)
        n_shared = len(mode.shared)
        width = len(mode.per_node)
        whole = np.empty((len(actions), n_shared + n_nodes * width), self.action_space.dtype)
        whole[:, :n_shared] = actions[:, :n_shared]
        given = actions[:, n_shared:].reshape(
            len(actions), n_nodes, -1 if actions.shape[1] > n_shared else 0
        )
        if given.shape[2] not in (width - 1, width):
            raise ValueError("wrong shape")
        for column in range(width - 1):
            whole[:, n_shared + column :: width] = given[..., column]
        whole[:, n_shared + width - 1 :: width] = np.where(barred, 1, 0 if mode.choices else -1)
        return whole

    def reseed(self, seed: int | Sequence[int]) -> None:
        """Restart the policy's randomness. One seed s gives a batch's rows s, s + 1, ...."""
        self._seeds = np.array(
            [int(s) % 2**64 for s in np.ravel(np.array(seed, object))], np.uint64
        )
        self._draws = 0
        self.seed = int(self._seeds[0])
        self.rng = np.random.default_rng(self.seed)

    def connect(self, env: Any) -> None:
        """Called with the environment in which the policy is about to play."""
        if "oracle" in self.tags:
            if not hasattr(getattr(env, "unwrapped", env), "engine") and not isinstance(
                env, Engine
            ):
                raise InputError(
                    f"{type(self).__name__} reads the live simulation, so it needs one of our own "
                    "front ends, such as gym.make_vec without a vectorization_mode."
                )
            self.attach(engine_of(env))

    def attach(self, engine: Engine) -> None:
        """Called with the live simulation, for policies tagged `oracle` alone."""

    def keep_rows(self, kept: Array) -> None:
        """The batch goes on with only these of its networks."""
        self._seeds = self._seeds[kept]

    def draw_keys(self, n_envs: int) -> Array:
        """(n_envs,) fresh random uint64, each depending on its own network's seed alone."""
        if len(self._seeds) != n_envs:
            self._seeds = self._seeds[0] + np.arange(n_envs, dtype=np.uint64)
        self._draws += 1
        return row_keys(self._seeds, self._draws)

    def uniform(self, n_envs: int, size: int) -> Array:
        """(n_envs, size) fresh draws on [0, 1), each row depending on its own seed alone."""
        return uniform_rows(self.draw_keys(n_envs), size)

    def searches(self) -> Mapping[str, Search]:
        """How to search each parameter whose default is `TUNED`, on training seeds, in order."""
        return {}

    def _tune(self) -> None:
        unset = {name: s for name, s in self.searches().items() if getattr(self, name) is TUNED}
        self.params |= {name: search.values[search.first] for name, search in unset.items()}
        for name, search in unset.items():
            tried = [
                functools.partial(self.trial, search.n_seeds, **{name: v}) for v in search.values
            ]
            self.params[name] = search.values[climb(tried, search.first)]
        vars(self).update(self.params)

    def trial(self, n_seeds: int, **params: Any) -> tuple[float, ...]:
        """How well this policy does on training seeds with `params`; more is better.

        Results are kept for the life of the process.
        """
        return trial(type(self), self.env_id, self.config, self.params | params, n_seeds)

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        """The options required. Override this if they depend on the parameters."""
        return dict(cls.requires)

    @classmethod
    def parameters(cls) -> dict[str, Any]:
        """Each parameter's default."""
        return {
            name: value
            for name in dir(cls)
            if not (name.startswith("_") or name.isupper() or hasattr(Policy, name))
            and not inspect.isroutine(value := inspect.getattr_static(cls, name))
            and not inspect.isdatadescriptor(value)
        }

    @classmethod
    def check_params(cls, params: Mapping[str, Any]) -> dict[str, Any]:
        """The parameters, validated against their annotations."""
        return check_parameters(cls, params)

    @classmethod
    def runs_on(cls, env_id: str) -> bool:
        """What runs on an environment also runs, undefended, when that is under attack."""
        return not cls.envs or env_id in cls.envs or load_task(env_id).base_id in cls.envs

    @classmethod
    def check_runs_on(cls, env_id: str) -> None:
        if not cls.runs_on(env_id):
            raise InputError(f"{cls.__name__} runs on {' and '.join(cls.envs)}, not on {env_id}.")

    def refuse_unused(self, names: Iterable[str], where: str) -> None:
        """Raise if any of these parameters was given, since it would have no effect."""
        for name in sorted(self.params.keys() & set(names)):
            raise InputError(f"{type(self).__name__}'s parameter {name} has no effect {where}.")

    def _check_environment(self, needed: Mapping[str, Any]) -> None:
        name = type(self).__name__
        self.config.refuse_world_options(name, needed)
        if lacking := self.config.lacks(needed):
            options = ", ".join(f"{option}={value!r}" for option, value in lacking.items())
            raise InputError(f"{name} needs other options. Make the environment with {options}.")
