"""What the policies that steer the sink share."""

from typing import Any

import numpy as np

from wsn_baselines.wrapper import Wrapper
from wsn_gym import InputError
from wsn_gym.compiling import Array

N_TUNING_SEEDS = 8


class Steering(Wrapper):
    """It takes the sink towards a goal, while its `base` clusters the nodes."""

    envs = ("WSNCluster-v0",)

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        area = self.config.area
        self._half_m = np.array(area[2:]) / 2
        self._centre_m = area[:2] + self._half_m

    def _check_environment(self, needed: Any) -> None:
        super()._check_environment(needed)
        if not self.suits(self.config):
            raise InputError(
                f"{type(self).__name__} steers the sink, which cannot move here. Use "
                "scenario='mobile-sink', or set sink_speed_m_per_step above 0."
            )

    @classmethod
    def suits(cls, config: Any) -> bool:
        return bool(config.steers)

    def goal_m(self, seen: Any, sink_m: Array) -> Array:
        """(n_envs, 2) where the sink should go, from the columns and where it is."""
        raise NotImplementedError

    def act(self, obs: Array) -> Array:
        seen = self.columns(obs)
        sink_m = np.hstack([seen.shared("sink_x_m"), seen.shared("sink_y_m")])
        way_m = self.goal_m(seen, sink_m) - sink_m
        velocity = way_m / np.maximum(length_m(way_m), self.config.sink_speed_m_per_step)
        return self.steer(self.base_actions(obs), velocity)


def length_m(way_m: Array) -> Array:
    """(n_envs, 1)"""
    return np.sqrt(np.square(way_m).sum(axis=1, keepdims=True))
