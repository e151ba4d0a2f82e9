"""For adding an environment. Describe it as a `Task`, and pass that to `wsn_gym.register`.

A task has options (`NetworkConfig`), a state (`Network`) and three kernels. `begin` calls
`start_network`. `play` writes each node's costs into `net.cost_j`, and calls `finish_step`.
`observe` calls `write_observation`. The manual's page "Extending" builds a whole one.
"""

from wsn_gym.core.actions import ActionMode
from wsn_gym.core.arrays import Exposed
from wsn_gym.core.benchmarking import Bound, Dataset, SpeedRow, Suite, Timing, Tracks
from wsn_gym.core.config import NetworkConfig
from wsn_gym.core.features import Feature, place_features, write_observation
from wsn_gym.core.showing import Column, Scene, Trace
from wsn_gym.core.task import Task
from wsn_gym.envs.registry import load_task
from wsn_gym.jit.rows import array, scalar, setting
from wsn_gym.physics.lifecycle import finish_step, start_network, step_key
from wsn_gym.physics.network import Network

__all__ = [
    "ActionMode",
    "Bound",
    "Column",
    "Dataset",
    "Exposed",
    "Feature",
    "Network",
    "NetworkConfig",
    "Scene",
    "SpeedRow",
    "Suite",
    "Task",
    "Timing",
    "Trace",
    "Tracks",
    "array",
    "finish_step",
    "load_task",
    "place_features",
    "scalar",
    "setting",
    "start_network",
    "step_key",
    "write_observation",
]
