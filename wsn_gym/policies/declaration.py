"""What a policy's class says of itself, before any is made."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from wsn_gym.envs.registry import load_task
from wsn_gym.inputs.errors import InputError
from wsn_gym.policies.tuning import TUNED, Search, tune_timers


class Declaration:
    """The part of `Policy` that tells where it runs, what it needs and how it is tuned."""

    requires: ClassVar[Mapping[str, Any]] = {}
    """Options of its protocol, such as `{"action": "tree"}`: the action mode, relaying, signalling
    and its timers, detectors and features. A list of `detectors`, even an empty one, spares
    `evaluate` the running of any other."""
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
    timers: ClassVar[Mapping[str, Search]] = {}
    """Options of its protocol that are also its parameters, each with its search. `evaluate` and
    the commands tune those that are not given. In your own environment it takes the options."""
    tuning_passes: ClassVar[int] = 1
    """How often its parameters are searched in turn. Raise it if they depend on each other."""

    def __init_subclass__(cls) -> None:
        if "batched" not in vars(cls):  # a promise is not inherited: the subclass may add memory
            cls.batched = False

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        """Override this if `requires` depends on the parameters.

        Args:
            env_id: The environment's id.
            params: The parameters that were given.

        Returns:
            The options that the policy requires.
        """
        return {**cls.requires, **{k: params[k] for k in cls.timers if params.get(k) is not TUNED}}

    @classmethod
    def tuned_timers(cls, env_id: str, config: Any, params: Mapping[str, Any]) -> dict[str, Any]:
        """Search the `timers` that neither the parameters nor the options give.

        Args:
            env_id: The environment's id.
            config: Options under which the policy can run.
            params: The parameters that were given.

        Returns:
            The best value of each on training seeds.
        """
        return tune_timers(cls, env_id, config, params)

    @classmethod
    def tags_of(cls, params: Mapping[str, Any]) -> Sequence[str]:
        """Override this if `tags` depends on the parameters.

        Args:
            params: The parameters that were given.

        Returns:
            What tables say of the policy.
        """
        return cls.tags

    @classmethod
    def runs_on(cls, env_id: str) -> bool:
        """What runs on an environment also runs, undefended, when that is under attack.

        Args:
            env_id: The environment's id.

        Returns:
            Whether the policy runs on it.
        """
        return not cls.envs or env_id in cls.envs or load_task(env_id).base_id in cls.envs

    @classmethod
    def suits(cls, config: Any) -> bool:
        """Override this if the policy makes no sense under some options.

        Args:
            config: The options.

        Returns:
            Whether a leaderboard that is given no policy should run it.
        """
        return True

    @classmethod
    def check_runs_on(cls, env_id: str) -> None:
        """Raise `InputError` unless `runs_on` is true.

        Args:
            env_id: The environment's id.
        """
        if not cls.runs_on(env_id):
            raise InputError(f"{cls.__name__} runs on {' and '.join(cls.envs)}, not on {env_id}.")
