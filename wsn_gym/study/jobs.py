"""The pieces of a study that workers run. They are described in text, so they travel anywhere."""

import dataclasses
import inspect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wsn_gym.envs.engine import Engine
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.bound import network_bound
from wsn_gym.episodes.play import batches, play
from wsn_gym.episodes.traces import Tracer
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.specs import parse_assignments
from wsn_gym.policies.identity import weight_digests
from wsn_gym.policies.policy import Policy
from wsn_gym.policies.registry import Entrant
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

    def resolve(self) -> tuple[Entrant, Any]:
        """The policy and its config. Raises for whatever can be found wrong without running."""
        entrant = Entrant.of(self.spec)
        source = entrant.source
        if isinstance(source, type) and issubclass(source, Policy):
            own = inspect.signature(source).parameters
            for setting in entrant.params.items(), *([(k, v)] for k, vs in self.grid for v in vs):
                source.check_params({name: value for name, value in setting if name not in own})
            for name in entrant.params.keys() & dict(self.grid):
                raise InputError(f"{entrant.label} is given {name}, so it cannot also be tuned.")
        elif self.grid:
            raise InputError(f"{entrant.label} is already made, so it has nothing to tune.")
        return entrant, entrant.configure(self.case.env_id, self.case.config())

    def fingerprint(self, entrant: Entrant, config: Any) -> str:
        """Of what `resolve` gave."""
        return digest(config_digest(config), policy_digest(entrant), self.grid)


def prepare(entry: Entry) -> dict[str, Any]:
    """Do all searching on training seeds, once, and return the parameters it settles."""
    entrant, config = entry.resolve()
    if entry.grid:
        names, values = zip(*entry.grid, strict=True)
        trials = [
            {**entrant.params, **dict(zip(names, v, strict=True))}
            for v in itertools.product(*values)
        ]
        env_id = entry.case.env_id
        best = max(trials, key=lambda p: trial(entrant.source, env_id, config, p, _TUNING_SEEDS))
        entrant = dataclasses.replace(entrant, params=best)
    policy = entrant.build(Engine(entry.case.env_id, config), 0)
    if not isinstance(entrant.source, type):
        return {"settled": {}, "parameters": {}, "weights_sha256": {}} | _libraries()
    settled = {**entrant.params, **policy.params}
    in_force = {name: getattr(policy, name) for name in policy.parameters()} | settled
    return {
        "settled": {name: value for name, value in settled.items() if _is_plain(value)},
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
    entry: Entry, fingerprint: str, params: dict[str, Any], seeds: Sequence[int], every_step: bool
) -> dict[int, Any]:
    """Each seed's record."""
    entrant, config = entry.resolve()
    if entry.fingerprint(entrant, config) != fingerprint:
        raise InputError("this worker sees other code, weights or files than the command did")
    entrant = dataclasses.replace(entrant, params={**entrant.params, **params})
    records = {}
    for group in batches(seeds, config, entrant.batched):
        tracer = Tracer(every_step)
        episodes = play(entry.case.env_id, config, entrant.build, group, tracer)
        for episode, trace in zip(episodes, tracer.traces(), strict=True):
            records[episode.seed] = episode._asdict() | {"trace": trace.tolist()}
    return records


def run_bounds(case: Case, seeds: Sequence[int]) -> dict[int, float]:
    """The lifetime bound of each seed's network."""
    engine = Engine(case.env_id, case.config(), len(seeds))
    engine.seed(seeds)
    engine.reset()
    return {seed: network_bound(engine.config, engine.state[e]) for e, seed in enumerate(seeds)}
