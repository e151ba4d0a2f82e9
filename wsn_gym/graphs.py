"""Distances, paths and trees, for protocols. The environment and the bounds use the same code.

Compiled code can call all but `near_together` and `true_links`. The last is for oracles.
"""

from wsn_gym.physics.arborescence import cheapest_tree
from wsn_gym.physics.paths import cheapest_paths, near_together
from wsn_gym.physics.points import Points, point, some_points, to_point_m2
from wsn_gym.routing.truth import true_links

__all__ = [
    "Points",
    "cheapest_paths",
    "cheapest_tree",
    "near_together",
    "point",
    "some_points",
    "to_point_m2",
    "true_links",
]
