"""Paths and trees to the sink, for protocols. The environment and the bounds use the same code.

Compiled code can call `cheapest_paths` and `cheapest_tree` too.
"""

from wsn_gym.physics.arborescence import cheapest_tree
from wsn_gym.physics.paths import cheapest_paths, near_together

__all__ = ["cheapest_paths", "cheapest_tree", "near_together"]
