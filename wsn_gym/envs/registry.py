"""The environments' ids, and their registration with Gymnasium and PettingZoo."""

from importlib import import_module
from typing import TYPE_CHECKING

import gymnasium
import pettingzoo

from wsn_gym.inputs.errors import unknown

if TYPE_CHECKING:
    from wsn_gym.core.task import Task

TASK_MODULES = {
    "WSNCluster-v0": "wsn_gym.clustering.task",
    "WSNRouting-v0": "wsn_gym.routing.task",
    "WSNClusterAttack-v0": "wsn_gym.attacks.clustering_task",
    "WSNRoutingAttack-v0": "wsn_gym.attacks.routing_task",
}


def load_task(env_id: str) -> "Task":
    """The task behind an id, which may carry Gymnasium's `wsn_gym:` prefix."""
    name = str(env_id).removeprefix("wsn_gym:")
    if name not in TASK_MODULES:
        raise unknown("environment", env_id, TASK_MODULES)
    task: Task = import_module(TASK_MODULES[name]).TASK
    return task


def register_all() -> None:
    for env_id in TASK_MODULES:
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
