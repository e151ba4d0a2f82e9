"""What `wsn-gym bench` times, in groups."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from wsn_gym.envs.registry import TASK_MODULES, load_task
from wsn_gym.policies.registry import policy_classes
from wsn_gym.timing.speed import Path

CLUSTER, ROUTING, CLUSTER_ATTACK, ROUTING_ATTACK = TASK_MODULES
LIGHT = {"scenario": "light-100"}
BLIND: dict[str, Any] = {"detectors": []}
_SIZES, _BATCHES = (20, 100, 1000, 10_000), (1, 16, 256, 1024)


def _headline() -> Iterator[Path]:
    yield Path(CLUSTER, "gym.make", target=1)
    yield Path(CLUSTER, "gym.make_vec", n_envs=256, target=2.5)
    yield Path(CLUSTER, "gym.make_vec", {"threads": 2}, n_envs=256, target=4)
    yield Path(CLUSTER, "SB3", n_envs=256)
    yield Path(CLUSTER, "evaluate", {"policy": "leach"}, n_envs=30, target=1)
    yield Path(CLUSTER, "gym.make", {"n_nodes": 1000}, target=0.1)
    yield Path(CLUSTER, "gym.make", {"n_nodes": 10_000}, target=0.01)
    yield Path(CLUSTER, "PettingZoo", target=0.08)
    yield Path(ROUTING, "gym.make", LIGHT, target=0.2)
    yield Path(ROUTING, "gym.make", target=0.07)
    yield Path(ROUTING, "gym.make", LIGHT | {"n_nodes": 1000}, target=0.015)
    yield Path(CLUSTER_ATTACK, "gym.make", BLIND, target=0.33)
    yield Path(ROUTING_ATTACK, "gym.make", LIGHT | BLIND, target=0.067)
    yield Path(ROUTING_ATTACK, "gym.make", BLIND, target=0.023)
    yield Path(CLUSTER_ATTACK, "gym.make", target=0.005)
    yield Path(ROUTING_ATTACK, "gym.make", target=0.005)


def _plain(env_id: str) -> dict[str, Any]:
    """No detectors, and a load that large routed networks can carry."""
    return (BLIND if load_task(env_id).base_id else {}) | (LIGHT if "Routing" in env_id else {})


def _interfaces() -> Iterator[Path]:
    for env_id in TASK_MODULES:
        for action, mode in load_task(env_id).actions.items():
            options = _plain(env_id) | {"action": action}
            yield Path(env_id, "gym.make", options)
            yield from (Path(env_id, name, options, 32) for name in ("gym.make_vec", "SB3"))
            if not mode.shared:
                yield Path(env_id, "PettingZoo", options)
        if load_task(env_id).base_id:  # with its detector
            yield from (Path(env_id, name, {}, 32) for name in ("gym.make_vec", "SB3"))
            yield Path(env_id, "PettingZoo")
        yield Path(env_id, "command line", {"policy": "random"}, 10)


def _scale() -> Iterator[Path]:
    for env_id, shape, n in itertools.product(
        TASK_MODULES, ("uniform", "clustered", "line", "spot"), _SIZES
    ):
        # On one spot every routed node hears every other, so the work itself is quadratic.
        if not ("Routing" in env_id and shape in ("spot", "clustered") and n > 1000):
            yield Path(env_id, "gym.make", _plain(env_id) | {"layout": shape, "n_nodes": n})
    for share, n in itertools.product((0.01, 0.5, 0.99), _SIZES[1:]):
        yield Path(CLUSTER, "gym.make", {"n_nodes": n}, head_share=share)


def _batches() -> Iterator[Path]:
    for env_id, interface, n_envs in itertools.product(
        TASK_MODULES, ("gym.make_vec", "SB3"), _BATCHES
    ):
        yield Path(env_id, interface, _plain(env_id), n_envs)


def _policies() -> Iterator[Path]:
    for env_id in TASK_MODULES:
        base_id = load_task(env_id).base_id
        for name in policy_classes(env_id):
            if not base_id or name == "ppo" or name not in policy_classes(base_id):
                yield Path(env_id, "policy", {"policy": name})


GROUPS: dict[str, Callable[[], Iterator[Path]]] = {
    "headline": _headline,
    "interfaces": _interfaces,
    "scale": _scale,
    "batches": _batches,
    "policies": _policies,
}


def paths_of(group: str, env_id: str | None, changes: dict[str, Any]) -> list[Path]:
    """A group's rows, for one environment or all. Under `changes` they have no target."""
    paths = [path for path in GROUPS[group]() if env_id in (None, path.env_id)]
    if changes:
        paths = [replace(path, options=path.options | changes, target=None) for path in paths]
    return list({_identity(path): path for path in paths}.values())


def _identity(path: Path) -> str:
    return repr(replace(path, options=dict(sorted(path.options.items()))))
