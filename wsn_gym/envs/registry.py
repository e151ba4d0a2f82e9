"""The environments' ids, and their registration with Gymnasium and PettingZoo."""

import os
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

import gymnasium
import pettingzoo

from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.specs import is_reference, load_module, load_reference

if TYPE_CHECKING:
    from wsn_gym.core.task import Task

_BUILT_IN = {
    "WSNCluster-v0": "wsn_gym.clustering.task:TASK",
    "WSNRouting-v0": "wsn_gym.routing.task:TASK",
    "WSNClusterAttack-v0": "wsn_gym.attacks.clustering_task:TASK",
    "WSNRoutingAttack-v0": "wsn_gym.attacks.routing_task:TASK",
}
_tasks: dict[str, Task | str] = {}  # each id's task, or until it is needed where to find it
_references: dict[str, str] = {}  # for an id that the user gave with its file or module


# `Task` is quoted so that `inspect.signature` works without importing it.
def register(task: "Task") -> None:  # noqa: UP037
    """Add an environment of your own.

    It then works in all four front ends, in `evaluate` and in the commands. A package can name
    its task in the entry-point group `wsn_gym.environments` instead.

    Args:
        task: A `wsn_gym.tasks.Task`. It replaces any earlier one of yours with the same id.

    Example:
        >>> base = load_task("WSNCluster-v0")
        >>> register(dataclasses.replace(base, id="MyCluster-v0", suite=None))
        >>> env = gym.make("MyCluster-v0")
    """
    from wsn_gym.core.task import Task

    if not isinstance(task, Task):
        raise InputError(f"Expected a wsn_gym.tasks.Task, not {task!r:.60}.")
    if task.id in _BUILT_IN:
        raise InputError(f"{task.id} is built in. Give your task another id.")
    if tuple(task.actions) != task.config.action_modes:
        raise InputError(f"The actions of {task.id} must be its config's action_modes, in order.")
    if lacking := {"score", "steps"} - task.metric_meanings.keys():
        raise InputError(f"The metrics of {task.id} must include {' and '.join(sorted(lacking))}.")
    _add(task.id, task)


def load_task(env_id: str) -> "Task":  # noqa: UP037
    """The description of an environment.

    Args:
        env_id: Its id, `module:id` as in Gymnasium, or `file.py:NAME` for a task in a file.

    Returns:
        Its `Task`.

    Example:
        >>> list(load_task("WSNCluster-v0").actions)
        ['heads', 'tree', 'weights', 'discrete', 'relays']
    """
    name = str(env_id)
    if name not in _tasks and ":" in name:
        name = _import(name)
    if name not in _tasks:
        raise unknown("environment", env_id, _tasks)
    if isinstance(found := _tasks[name], str):
        found = load_reference(found)
        if getattr(found, "id", None) != name:
            raise InputError(f"The entry point {name} must name a Task with that same id.")
        _tasks[name] = found
    return found


def _import(text: str) -> str:
    module, _, name = text.rpartition(":")
    if module.endswith(".py"):  # a worker may start in another folder
        text = f"{os.path.abspath(module)}:{name}"
    if not is_reference(text):
        load_module(module)
    elif (task := load_reference(text)) is not _tasks.get(name := getattr(task, "id", "")):
        register(task)
    _references[name] = text
    return name


def environment_ids() -> list[str]:
    return list(_tasks)


def reference_to(env_id: str) -> str:
    """The text by which another process finds this environment."""
    return _references.get(env_id, env_id)


def references_in_use() -> list[str]:
    return list(_references.values())


def register_installed() -> None:
    others = {point.name: point.value for point in entry_points(group="wsn_gym.environments")}
    for env_id, reference in (_BUILT_IN | others | _BUILT_IN).items():
        _add(env_id, reference)


def _add(env_id: str, task: Task | str) -> None:
    known, _tasks[env_id] = env_id in _tasks, task
    if known:
        return
    kwargs = {"env_id": env_id}
    # The engine makes these two wrappers' checks itself, at a fraction of their cost.
    gymnasium.register(
        env_id,
        entry_point="wsn_gym.envs.single:NetworkEnv",
        vector_entry_point="wsn_gym.envs.vector:NetworkVectorEnv",
        order_enforce=False,
        disable_env_checker=True,
        kwargs=kwargs,
    )
    pettingzoo.register("parallel", env_id, "wsn_gym.envs.parallel:parallel_env", kwargs=kwargs)
    pettingzoo.register("aec", env_id, "wsn_gym.envs.parallel:aec_env", kwargs=kwargs)
