"""Population-based minimisers over a box, as plain functions with one signature."""

from wsn_gym.optimisers.common import Result
from wsn_gym.optimisers.manta_ray import mrfo

__all__ = ["Result", "mrfo"]
