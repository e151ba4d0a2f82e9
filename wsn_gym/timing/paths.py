"""What `wsn-gym bench` times, in groups."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from wsn_gym.core.task import Task
from wsn_gym.envs.registry import environment_ids, load_task
from wsn_gym.policies.registry import usual_policies
from wsn_gym.timing.speed import Path

_SIZES, _BATCHES = (20, 100, 1000, 10_000), (1, 16, 256, 1024)
_FEW = 8  # networks in a batch that must also be timed at 10,000 nodes


def _headline(task: Task) -> Iterator[Path]:
    for row in task.timing.headline:
        yield Path(task.id, row.interface, dict(row.options), row.n_envs, row.target, row.actions)


def _interfaces(task: Task) -> Iterator[Path]:
    for action, mode in task.actions.items():
        options = {**task.timing.options, "action": action}
        yield Path(task.id, "gym.make", options)
        yield from (Path(task.id, name, options, 32) for name in ("gym.make_vec", "SB3"))
        if not mode.shared:
            yield Path(task.id, "PettingZoo", options)
    if task.config.from_options({}).detectors:  # also as it comes, with them
        yield from (Path(task.id, name, {}, 32) for name in ("gym.make_vec", "SB3"))
        yield Path(task.id, "PettingZoo")
    yield Path(task.id, "command line", {"policy": "random"}, 10)


def _features(task: Task) -> Iterator[Path]:
    """The first rows add nothing. All lie on a grid, for which no code was tuned."""
    for added in {}, *task.timing.features:
        options = {"layout": "grid", **task.timing.options, **added}
        yield Path(task.id, "gym.make", options)
        yield from (Path(task.id, name, options, _FEW) for name in ("gym.make_vec", "SB3"))
        yield Path(task.id, "PettingZoo", options)
        yield Path(task.id, "command line", {"policy": "random", **options})


def _scale(task: Task) -> Iterator[Path]:
    timing = task.timing
    for shape, n in itertools.product(("uniform", "clustered", "line", "spot"), _SIZES):
        if shape not in ("spot", "clustered") or n <= timing.most_crowded_nodes:
            yield Path(task.id, "gym.make", {**timing.options, "layout": shape, "n_nodes": n})
    for variant, n in itertools.product([*timing.actions][1:], _SIZES[1:]):
        yield Path(task.id, "gym.make", {**timing.options, "n_nodes": n}, variant=variant)


def _batches(task: Task) -> Iterator[Path]:
    for interface, n_envs in itertools.product(("gym.make_vec", "SB3"), _BATCHES):
        yield Path(task.id, interface, dict(task.timing.options), n_envs)


def _policies(task: Task) -> Iterator[Path]:
    """Under attack, only those that its suite compares."""
    chosen = task.suite.policies if task.suite else ()
    config = task.config.from_options({})
    for name in usual_policies(task.id, config, chosen):
        yield Path(task.id, "policy", {"policy": name})


GROUPS: dict[str, Callable[[Task], Iterator[Path]]] = {
    "headline": _headline,
    "interfaces": _interfaces,
    "features": _features,
    "scale": _scale,
    "batches": _batches,
    "policies": _policies,
}


def paths_of(group: str, env_id: str | None, changes: dict[str, Any]) -> list[Path]:
    """A group's rows, for one environment or all. Under `changes` they have no target."""
    tasks = map(load_task, [env_id] if env_id else environment_ids())
    paths = [path for task in tasks for path in GROUPS[group](task)]
    if changes:
        paths = [replace(path, options=path.options | changes, target=None) for path in paths]
    return list({_identity(path): path for path in paths}.values())


def _identity(path: Path) -> str:
    return repr(replace(path, options=dict(sorted(path.options.items()))))
