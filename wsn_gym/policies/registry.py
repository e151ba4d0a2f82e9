"""Finding a policy from a name, a path, a class or an object."""

import copy
import functools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from wsn_gym.envs.registry import load_task
from wsn_gym.envs.single import NetworkEnv
from wsn_gym.envs.unwrapping import engine_of
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.specs import is_reference, load_reference, split_policy
from wsn_gym.policies.models import as_trained
from wsn_gym.policies.policy import Policy

_STYLE = "-style"


@functools.cache
def _registered(group: str = "wsn_gym.policies") -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=group)}


def policy_classes(env_id: str | None = None) -> dict[str, type[Policy]]:
    """Every registered policy, or those that run on one environment."""
    classes = {name: point.load() for name, point in _registered().items()}
    return {name: cls for name, cls in classes.items() if env_id is None or cls.runs_on(env_id)}


def usual_policies(env_id: str, config: Any, among: Sequence[str] = ()) -> list[str]:
    """Those that run if the user names none: all that suit the options, or those `among` some."""
    classes = policy_classes(env_id).items()
    return [name for name, cls in classes if cls.suits(config) and (not among or name in among)]


def shown_name(name: str, cls: type[Policy]) -> str:
    """An approximation of a paper's protocol never goes by the bare name."""
    return name.removesuffix(_STYLE) + _STYLE if "style" in cls.tags else name


def make_policy(name: Any, env: Any, seed: int | None = None, **params: Any) -> Any:
    """Make a policy for an environment.

    Args:
        name: A name from `wsn-gym list`, a folder, a Stable-Baselines3 zip, `file.py:Class`,
            `module:Class` or a class.
        env: The environment, or a batch. It must have the options that `policy_needs` gives.
        seed: The seed of the policy's own draws.
        **params: The policy's parameters. Those that it tunes and that are left out are tuned now.

    Returns:
        An object with `predict`.

    Example:
        >>> env = gym.make("WSNCluster-v0")
        >>> policy = make_policy("leach", env, seed=0, p=0.1)
        >>> policy.predict(env.reset(seed=0)[0])[0].shape
        (100,)
    """
    return PolicySpec.of(name, params=params).build(env, seed)


def policy_needs(name: Any, env_id: str) -> dict[str, Any]:
    """The options that a policy needs.

    Args:
        name: The policy, as `make_policy` takes it.
        env_id: The environment's id.

    Returns:
        Keyword arguments for `gym.make`.

    Example:
        >>> policy_needs("aodv", "WSNRouting-v0")["signalling"]
        'on_demand'
    """
    return PolicySpec.of(name).needs(load_task(env_id).id)


def policy_timers(name: Any, env_id: str, config: Any) -> dict[str, Any]:
    """The timers that `evaluate` would tune for a policy, to give to an environment of your own.

    Args:
        name: The policy, as `make_policy` takes it.
        env_id: The environment's id.
        config: The `config` of an environment with the options to tune for.

    Returns:
        Further keyword arguments for `gym.make`.

    Example:
        >>> config = gym.make("WSNRouting-v0", n_nodes=10, duration_s=30).config
        >>> list(policy_timers("dsdv", "WSNRouting-v0", config))
        ['update_period_s', 'break_after_losses']
    """
    policy_spec, env_id = PolicySpec.of(name), load_task(env_id).id
    return policy_spec.tuned_timers(env_id, policy_spec.configure(env_id, config))


@dataclass(frozen=True)
class PolicySpec:
    """A labelled policy that can be built afresh for any episode."""

    label: str
    source: Any  # a subclass of Policy, or an object with `predict`
    params: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(
        cls, spec: Any, label: str | None = None, params: Mapping[str, Any] | None = None
    ) -> PolicySpec:
        params = dict(params or {})
        if isinstance(spec, functools.partial) and not spec.args:
            spec, params = spec.func, spec.keywords | params
        if isinstance(spec, str | os.PathLike):
            written = os.fspath(spec)
            own_label, text, own_params = split_policy(written)
            spec, name, stored = _find(text)
            label = label or own_label or name + written.partition(text)[2]
            params = stored | own_params | params
        is_class = isinstance(spec, type)
        if not (issubclass(spec, Policy) if is_class else hasattr(spec, "predict")):
            raise InputError(
                f"{spec!r:.60} is neither a wsn_gym.Policy class nor an object with predict()."
            )
        if params and not is_class:
            raise InputError(f"{label} is already made, so it takes no parameters.")
        return cls(label or (spec if is_class else type(spec)).__name__, spec, params)

    @property
    def batched(self) -> bool:
        cls = self.source if isinstance(self.source, type) else type(self.source)
        return issubclass(cls, Policy) and cls.batched

    @property
    def tags(self) -> tuple[str, ...]:
        """Its own, and those of the policy that it wraps as its `base`."""
        base = PolicySpec.of(self.params["base"]).tags if self.wraps_policy else ()
        own = getattr(self.source, "tags", ())
        if isinstance(self.source, type) and issubclass(self.source, Policy):
            own = self.source.tags_of(self.params)
        own = [tag.replace("ized", "ised") for tag in ([own] if isinstance(own, str) else own)]
        return tuple(dict.fromkeys([*own, *base]))

    @property
    def wraps_policy(self) -> bool:
        return bool(getattr(self.source, "wraps_base", False) and self.params.get("base"))

    def fits(self, env_id: str) -> bool:
        return not hasattr(self.source, "runs_on") or self.source.runs_on(env_id)

    def needs(self, env_id: str) -> dict[str, Any]:
        """The options that it asks for, which must all belong to its protocol."""
        needed = self._asks_for(env_id)
        load_task(env_id).config.refuse_world_options(self.label, needed)
        return needed

    def _asks_for(self, env_id: str) -> dict[str, Any]:
        if isinstance(self.source, type):
            cls: Any = self.source
            cls.check_runs_on(env_id)
            return dict(cls.needs(env_id, self.params))
        if isinstance(self.source, Policy):
            return self.source.needs(env_id, self.source.params) | self.source.config.interface()
        space = getattr(self.source, "observation_space", None)
        return dict(getattr(self.source, "requires", getattr(space, "requires", {})))

    def configure(self, env_id: str, config: Any) -> Any:
        """`config` with the options that this policy needs."""
        return config.meeting(self.needs(env_id))

    def tuned_timers(self, env_id: str, config: Any) -> dict[str, Any]:
        """The options that it tunes, under those that `configure` gave. This can take seconds."""
        is_class = isinstance(self.source, type)
        return self.source.tuned_timers(env_id, config, self.params) if is_class else {}

    def configure_and_tune(self, env_id: str, config: Any) -> Any:
        config = self.configure(env_id, config)
        return config.meeting(self.tuned_timers(env_id, config))

    def build(self, env: Any, seeds: Sequence[int] | int | None) -> Any:
        """A policy with no memory of other episodes, for the networks of these seeds."""
        engine = engine_of(env)
        if isinstance(self.source, type):
            first = seeds[0] if isinstance(seeds, Sequence) else seeds
            policy = self.source(NetworkEnv(engine.task.id, engine.config), first, **self.params)
        elif isinstance(self.source, Policy):
            if self.source.config.identity() != engine.config.identity():
                raise InputError(
                    f"{self.label} was made for an environment with other options. "
                    "Pass its name or class, and it is made for these."
                )
            policy = copy.deepcopy(self.source)
        else:
            if lacking := engine.config.lacks(self.needs(engine.task.id)):
                raise InputError(f"{self.label} needs other options: {lacking}.")
            policy = as_trained(self.label, self.source, engine)
            if policy is self.source:
                return policy
        policy.connect(env)
        if seeds is not None and (policy.batched or not isinstance(self.source, type)):
            policy.reseed(seeds)
        return policy


def _find(text: str) -> tuple[Any, str, dict[str, Any]]:
    """The class or object that a spec names, the name to show, and parameters that it implies."""
    for name in (text, text.removesuffix(_STYLE)):
        if name in _registered():
            found = _registered()[name].load()
            return found, shown_name(name, found), {}
    if is_reference(text):
        return load_reference(text), text.rpartition(":")[2], {}
    path = Path(text)
    if text and path.exists():
        stored = _registered("wsn_gym.stored_policies")["folder" if path.is_dir() else "zip"]
        return stored.load(), path.resolve().name.removesuffix(".zip"), {"path": text}
    if path.suffix == ".py":
        raise InputError(f"Name the class too: {text}:ClassName.")
    if path.suffix or os.sep in text:
        raise InputError(f"There is no policy file or folder {text}.")
    raise unknown("policy", text, _registered())
