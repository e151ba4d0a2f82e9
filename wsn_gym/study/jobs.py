"""The pieces of a study that workers run. They are described in text, so they travel anywhere."""

import dataclasses
import inspect
import itertools
from annotationlib import Format
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wsn_gym.core.task import Task
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.bound import bounds_of
from wsn_gym.episodes.play import batches, play
from wsn_gym.episodes.traces import Tracer
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.specs import parse_assignments
from wsn_gym.policies.identity import weight_digests
from wsn_gym.policies.policy import Policy
from wsn_gym.policies.registry import PolicySpec
from wsn_gym.policies.tuning import trial
from wsn_gym.study.evaluation import evaluation_config
from wsn_gym.study.fingerprint import config_digest, digest, library_versions, policy_digest

_TUNING_SEEDS = 16


@dataclass(frozen=True)
class Case:
    """An environment under some options: one table of a leaderboard."""

    env_id: str
    fixed: tuple[str, ...] = ()  # key=value
    varied: tuple[str, ...] = ()  # those that tell it from the study's other cases

    @property
    def title(self) -> str:
        return " ".join([self.env_id, *self.fixed, *self.varied])

    @property
    def varied_texts(self) -> dict[str, str]:
        return dict(text.split("=", 1) for text in self.varied)

    def task(self) -> Task:
        return load_task(self.env_id).under(self.config())

    def config(self) -> Any:
        return evaluation_config(
            load_task(self.env_id), parse_assignments(self.fixed + self.varied)
        )


@dataclass(frozen=True)
class Entry:
    """One policy in one case."""

    case: Case
    spec: str
    grid: tuple[tuple[str, tuple[Any, ...]], ...] = ()  # parameters to search, and their values

    def resolve(self) -> tuple[PolicySpec, Any]:
        """The policy and its config. Raises for whatever can be found wrong without running."""
        policy_spec = PolicySpec.of(self.spec)
        source = policy_spec.source
        if isinstance(source, type) and issubclass(source, Policy):
            own = inspect.signature(source, annotation_format=Format.STRING).parameters
            for setting in (
                policy_spec.params.items(),
                *([(k, v)] for k, vs in self.grid for v in vs),
            ):
                source.check_params({name: value for name, value in setting if name not in own})
            for name in policy_spec.params.keys() & dict(self.grid):
                raise InputError(
                    f"{policy_spec.label} is given {name}, so it cannot also be tuned."
                )
        elif self.grid:
            raise InputError(f"{policy_spec.label} is already made, so it has nothing to tune.")
        config = policy_spec.configure(self.case.env_id, self.case.config())
        self._check_grid(policy_spec, config)
        return policy_spec, config

    def _check_grid(self, policy_spec: PolicySpec, config: Any) -> None:
        """The winner travels as text, and its row is put in a track before the search."""
        env_id, label = self.case.env_id, policy_spec.label
        track_of = load_task(env_id).track_of
        own_track = track_of(config)
        for name, values in self.grid:
            if not _is_plain(values):
                raise InputError(
                    f"--tune takes numbers and names, and not code. Give {label} a row for each "
                    f"{name}, with --policy."
                )
            for value in values:
                tried = dataclasses.replace(policy_spec, params={**policy_spec.params, name: value})
                track = track_of(tried.configure(env_id, self.case.config()))
                if track != own_track:
                    raise InputError(
                        f"With {name}={value}, {label} runs in another track ({track}), so that "
                        "cannot be tuned. Give it a row of its own, with --policy."
                    )

    def fingerprint(self, policy_spec: PolicySpec, config: Any) -> str:
        """Of what `resolve` gave."""
        return digest(
            config_digest(self.case.env_id, config), policy_digest(policy_spec), self.grid
        )


def prepare(entry: Entry) -> dict[str, Any]:
    """Do all searching on training seeds, once, and return the parameters it settles."""
    policy_spec, config = entry.resolve()
    env_id = entry.case.env_id
    if entry.grid:
        names, values = zip(*entry.grid, strict=True)
        trials = [
            {**policy_spec.params, **dict(zip(names, v, strict=True))}
            for v in itertools.product(*values)
        ]

        def merit(params: dict[str, Any]) -> tuple[float, ...]:
            own = config.meeting(policy_spec.source.needs(env_id, params))
            return trial(policy_spec.source, env_id, own, params, _TUNING_SEEDS)

        policy_spec = dataclasses.replace(policy_spec, params=max(trials, key=merit))
        config = policy_spec.configure(env_id, config)
    timers = policy_spec.tuned_timers(env_id, config)
    policy = policy_spec.build(Engine(env_id, config.meeting(timers)), 0)
    if not isinstance(policy_spec.source, type):
        return {"settled": {}, "timers": {}, "parameters": {}, "weights_sha256": {}} | _libraries()
    settled = {**policy_spec.params, **policy.params}
    in_force = {name: getattr(policy, name) for name in policy.parameters()} | settled
    return {
        "settled": {name: value for name, value in settled.items() if _is_plain(value)},
        "timers": timers,
        "parameters": {name: value for name, value in in_force.items() if _is_plain(value)},
        "weights_sha256": weight_digests(getattr(policy, "path", None)),
    } | _libraries()


def _libraries() -> dict[str, Any]:
    return {"libraries": library_versions()}


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return isinstance(value, str | int | float | None)


def run_episodes(
    entry: Entry, fingerprint: str, prepared: dict[str, Any], seeds: Sequence[int], every_step: bool
) -> dict[int, Any]:
    """Each seed's record."""
    policy_spec, config = entry.resolve()
    if entry.fingerprint(policy_spec, config) != fingerprint:
        raise InputError("This worker sees other code, weights or files than the command did.")
    params = {**policy_spec.params, **prepared["settled"]}
    policy_spec = dataclasses.replace(policy_spec, params=params)
    config = policy_spec.configure(entry.case.env_id, config).meeting(prepared["timers"])
    records = {}
    for group in batches(seeds, config, policy_spec.batched):
        tracer = Tracer(every_step)
        episodes = play(entry.case.env_id, config, policy_spec.build, group, tracer)
        for episode, trace in zip(episodes, tracer.traces(), strict=True):
            records[episode.seed] = episode._asdict() | {"trace": trace.tolist()}
    return records


def run_bounds(entry: Entry, seeds: Sequence[int]) -> dict[int, float]:
    """The lifetime bound of each seed's network, in the entry's track."""
    engine = Engine(entry.case.env_id, entry.resolve()[1], len(seeds))
    engine.seed(seeds)
    engine.reset()
    return dict(zip(seeds, bounds_of(engine), strict=True))
