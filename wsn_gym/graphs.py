"""Paths and trees to the sink, for protocols. The environment and the bounds use the same code.

Compiled code can call `cheapest_paths` and `cheapest_tree` too. `true_links` is for oracles.
"""

from wsn_gym.physics.arborescence import cheapest_tree
from wsn_gym.physics.paths import cheapest_paths, near_together
from wsn_gym.routing.truth import true_links

__all__ = ["cheapest_paths", "cheapest_tree", "near_together", "true_links"]
