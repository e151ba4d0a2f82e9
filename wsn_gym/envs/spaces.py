"""The observation space, which also says how to read an observation."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Box

from wsn_gym.core.actions import ActionMode
from wsn_gym.core.features import Feature


class NodeBox(Box):
    """A flat, node-major `Box` that knows its environment.

    A learning library hands a policy only the spaces, and keeps them with a saved model. This is
    how `NodePolicy` finds the nodes, and how `evaluate` finds the action mode a model needs.

    Args:
        env_id: The environment's id.
        n_nodes: The number of rows, or None for the row of one agent in PettingZoo.
        features: The columns of a row.
        mode: The action mode.
        requires: The options that decide what the inputs and outputs mean.

    Example:
        >>> space = gym.make("WSNCluster-v0").observation_space
        >>> space.n_nodes, space.feature_names[:2], space.action_names
        (100, ('alive', 'x_m'), ('head',))
    """

    steers = False  # whether the action ends with two entries that steer the sink
    one_row = False  # whether it is what one node's agent sees

    def __init__(
        self,
        env_id: str,
        n_nodes: int | None,
        features: Sequence[Feature],
        mode: ActionMode,
        requires: dict[str, Any],
    ) -> None:
        self.one_row, n_nodes = n_nodes is None, n_nodes or 1
        low, high = np.array([(f.low, f.high) for f in features], np.float32).T
        super().__init__(np.tile(low, n_nodes), np.tile(high, n_nodes), dtype=np.float32)
        self.env_id = env_id
        self.n_nodes = n_nodes
        self.feature_names = tuple(feature.name for feature in features)
        self.action_names = mode.names
        self.n_shared_actions = len(mode.shared)
        self.steers = mode.steers
        self.requires = requires
