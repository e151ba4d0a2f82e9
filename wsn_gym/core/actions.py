"""The shape of an action."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array

ANY_PLACE = -1  # as a number of choices: any node, or the sink
QUARANTINE = "quarantine"
STEERING = ("sink_x", "sink_y")
STILL = 10  # as a whole number, an entry that steers runs from 0 to twice this


class ActionMode(NamedTuple):
    """A flat action: the `shared` entries, and then the `per_node` entries of each node in turn.

    Args:
        shared: The names of the entries for the whole network.
        per_node: The names of the entries for each node.
        choices: For each name, how many whole numbers it may be. Without `choices`, all entries
            lie between -1 and 1.
        masks: A function from a batch's state to the open choices of the first per-node entry.
        meaning: What the entries do, for the manual.
        steers: Whether two entries that steer the sink follow. The options decide that.

    Example:
        >>> ActionMode(per_node=("power",)).space(3)
        Box(-1.0, 1.0, (3,), float32)
    """

    shared: tuple[str, ...] = ()
    per_node: tuple[str, ...] = ()
    choices: tuple[int, ...] = ()
    masks: Callable[[Any], Array] | None = None
    meaning: str = ""
    steers: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.shared + self.per_node

    def space(self, n_nodes: int) -> Space[Any]:
        n_shared, steering = len(self.shared), [2 * STILL + 1] * self.n_steering
        if not self.choices:
            return Box(-1, 1, (self.size(n_nodes),), np.float32)
        counts = [n_nodes + 1 if count == ANY_PLACE else count for count in self.choices]
        if len(counts) == 1 and not (self.per_node or steering):
            return Discrete(counts[0])
        return MultiDiscrete(counts[:n_shared] + counts[n_shared:] * n_nodes + steering)

    def of_one_node(self) -> ActionMode:
        """What a node's own agent decides. The quarantine and the steering are the sink's."""
        count = len(self.per_node) - (QUARANTINE in self.per_node)
        return self._replace(
            per_node=self.per_node[:count], choices=self.choices[:count], steers=False
        )

    def node_space(self, n_nodes: int) -> Space[Any]:
        own = self.of_one_node()
        whole: Any = own.space(n_nodes)
        return MultiDiscrete(whole.nvec[: len(own.per_node)]) if own.choices else own.space(1)

    @property
    def n_steering(self) -> int:
        return len(STEERING) * self.steers

    def size(self, n_nodes: int) -> int:
        return len(self.shared) + n_nodes * len(self.per_node) + self.n_steering

    def describe(self, index: int, size: int) -> str:
        """An entry of a flat action of this size, in words."""
        if index < len(self.shared):
            return self.shared[index]
        if index >= size - self.n_steering:
            return STEERING[index - size]
        node, column = divmod(index - len(self.shared), len(self.per_node))
        return f"{self.per_node[column]} of node {node}"

    def steered(self, actions: Array, velocity: Any = 0.0) -> Array:
        """Append the entries that steer, from (..., 2) shares of the sink's speed."""
        entries = np.broadcast_to(velocity, (*actions.shape[:-1], len(STEERING))).clip(-1, 1)
        entries = (
            (np.rint(entries * STILL) + STILL).astype(int)
            if self.choices
            else entries.astype(np.float32)
        )
        return np.concatenate([actions, entries], axis=-1)

    def with_quarantine(self) -> ActionMode:
        choices = (*self.choices, 2) if self.choices else ()
        return self._replace(per_node=(*self.per_node, QUARANTINE), choices=choices)


@kernel
def clip(value: float) -> float:
    return min(max(float(value), -1.0), 1.0)
