"""Trying a policy's parameters on training seeds."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from statistics import fmean
from typing import Any, NamedTuple

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.registry import load_task
from wsn_gym.envs.single import NetworkEnv
from wsn_gym.episodes.play import batches, play
from wsn_gym.policies.identity import UserContents, weight_digests

_REFERENCE_NODES = 100  # a larger network averages over more nodes, and gets fewer seeds
_merits: dict[Any, tuple[tuple[float, ...], Any]] = {}
_searching = ContextVar("searching", default=True)

TUNED: Any = None
"""The default of a parameter that is searched for, unless it is given."""


class Search(NamedTuple):
    """How to tune one parameter: climb its ordered values until two in a row bring no gain.

    Of a policy's `timers`, every value is tried.

    Args:
        values: The values, in order.
        start: The climb starts at the value nearest to this.
        n_seeds: How many training seeds each value is tried on.
        least_gain: A value must beat the best so far by this share of its score.

    Example:
        >>> class Tuned(wsn_gym.Policy):
        ...     p: float = wsn_gym.TUNED
        ...     def searches(self):
        ...         return {"p": Search((0.02, 0.05, 0.1), start=0.05)}
    """

    values: Sequence[Any]
    start: float
    n_seeds: int = 8
    least_gain: float = 0.0

    @property
    def first(self) -> int:
        return min(range(len(self.values)), key=lambda k: abs(self.values[k] - self.start))


@contextmanager
def untuned() -> Iterator[None]:
    """All trials tie, so each parameter stays where its search would start."""
    token = _searching.set(False)
    try:
        yield
    finally:
        _searching.reset(token)


def trial(
    cls: Any, env_id: str, config: Any, params: Mapping[str, Any], n_seeds: int
) -> tuple[float, ...]:
    """The mean of each tuning goal, as far as the first that tells policies apart."""
    if not _searching.get():
        return ()
    task = load_task(env_id).under(config)
    quickest = {**task.tuning_goals[0][1], **cls.tuning_options}
    config = config.replace(
        **config.lacks(quickest),
        detectors=cls.needs(env_id, params).get("detectors", config.detectors),
    )
    hooks = [h if isinstance(h, str) else id(h) for h in (*config.functions, *config.detectors)]
    values = dict(sorted((cls.parameters() | dict(params)).items()))
    weights = [*map(weight_digests, (*values.values(), *config.detectors))]
    settings = UserContents(values, hooks, weights).digest()
    if (key := (cls, env_id, task.play, config.identity(), settings, n_seeds)) in _merits:
        return _merits[key][0]
    seeds = range(max(1, round(n_seeds * min(1, _REFERENCE_NODES / config.n_nodes))))

    def build(engine: Engine, group: Sequence[int]) -> Any:
        policy = cls(NetworkEnv(env_id, engine.config), group[0], **params)
        policy.connect(engine)
        policy.reseed(group)
        return policy

    merit: list[float] = []
    for metric, options in task.tuning_goals:
        tried = config.replace(
            reward=config.rewards[0], **config.lacks({**options, **cls.tuning_options})
        )
        groups = batches(seeds, tried, cls.batched)
        episodes = (e for group in groups for e in play(env_id, tried, build, group))
        mean = fmean(config.merit(e.metrics, metric) for e in episodes)
        merit.append(mean if mean > task.least_telling_score else 0.0)
        if merit[-1]:
            break
    _merits[key] = tuple(merit), config  # the config is kept, so that no hook's id is reused
    return tuple(merit)


def tune_timers(cls: Any, env_id: str, config: Any, params: Mapping[str, Any]) -> dict[str, Any]:
    """Every value is tried, as a timer's merit can have a plateau between two slopes.

    The other parameters are first tuned under the usual timers. If a later timer moves, the
    earlier ones are tried again.
    """
    unset = {name: search for name, search in cls.timers.items() if not config.was_given(name)}
    if not unset:
        return {}
    usual = NetworkEnv(env_id, config.replace(**starts(unset)))
    tuned = cls(usual, 0, **params).params

    def merit(n_seeds: int, timers: dict[str, Any]) -> tuple[float, ...]:
        return trial(cls, env_id, config.replace(**timers), tuned, n_seeds)

    return search_in_turn(unset, merit, passes=2, patience=math.inf)


def starts(searches: Mapping[str, Search]) -> dict[str, Any]:
    return {name: search.values[search.first] for name, search in searches.items()}


def search_in_turn(
    searches: Mapping[str, Search],
    merit: Callable[[int, dict[str, Any]], Any],
    passes: int,
    patience: float = 2,
) -> dict[str, Any]:
    """Climb one parameter at a time. `merit` takes a number of seeds and all their values."""
    at, found = {name: search.first for name, search in searches.items()}, starts(searches)
    for name, search in [*searches.items()] * passes:
        tried = [partial(merit, search.n_seeds, found | {name: value}) for value in search.values]
        at[name] = _climb([*map(cache, tried)], at[name], search.least_gain, patience)
        found[name] = search.values[at[name]]
    return found


def _climb(
    merits: Sequence[Callable[[], Any]], first: int, least_gain: float, patience: float
) -> int:
    """Walk each way from `first`, until `patience` steps in a row bring no gain."""
    best = first
    for direction in (-1, 1):
        index = first + direction
        while 0 <= index < len(merits) and (index - best) * direction <= patience:
            if merits[index]() > tuple(m + least_gain * abs(m) for m in merits[best]()):
                best = index
            index += direction
    return best
