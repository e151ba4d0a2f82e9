"""The shape of an action."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array

ANY_PLACE = -1  # as a number of choices: any node, or the sink
QUARANTINE = "quarantine"


class ActionMode(NamedTuple):
    """A flat action: the `shared` entries, and then the `per_node` entries of each node in turn.

    Args:
        shared: The names of the entries for the whole network.
        per_node: The names of the entries for each node.
        choices: For each name, how many whole numbers it may be. Without `choices`, all entries
            lie between -1 and 1.
        masks: A function from a batch's state to the open choices of the first per-node entry.
        meaning: What the entries do, for the manual.

    Example:
        >>> ActionMode(per_node=("power",)).space(3)
        Box(-1.0, 1.0, (3,), float32)
    """

    shared: tuple[str, ...] = ()
    per_node: tuple[str, ...] = ()
    choices: tuple[int, ...] = ()
    masks: Callable[[Any], Array] | None = None
    meaning: str = ""

    @property
    def names(self) -> tuple[str, ...]:
        return self.shared + self.per_node

    def space(self, n_nodes: int) -> Space[Any]:
        n_shared = len(self.shared)
        if not self.choices:
            return Box(-1, 1, (n_shared + n_nodes * len(self.per_node),), np.float32)
        counts = [n_nodes + 1 if count == ANY_PLACE else count for count in self.choices]
        if not self.per_node:
            return Discrete(counts[0])
        return MultiDiscrete(counts[:n_shared] + counts[n_shared:] * n_nodes)

    def describe(self, index: int) -> str:
        """An entry of the flat action, in words."""
        if index < len(self.shared):
            return self.shared[index]
        node, column = divmod(index - len(self.shared), len(self.per_node))
        return f"{self.per_node[column]} of node {node}"

    def with_quarantine(self) -> "ActionMode":
        choices = (*self.choices, 2) if self.choices else ()
        return self._replace(per_node=(*self.per_node, QUARANTINE), choices=choices)


@kernel
def clip(value: float) -> float:
    return min(max(float(value), -1.0), 1.0)
