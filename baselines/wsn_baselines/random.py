"""The floor for any learner."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete

from wsn_gym import Policy
from wsn_gym.compiling import Array


class Random(Policy):
    """Uniform draws from the action space, in any action mode. It never quarantines."""

    batched = True
    requires: ClassVar[Mapping[str, Any]] = {"detectors": ()}

    def act(self, obs: Array) -> Array:
        space = self.action_space
        draws = self.uniform(len(obs), int(np.prod(space.shape)))
        if isinstance(space, Box):
            actions = (2 * draws - 1).astype(np.float32)
        else:
            actions = (draws * (space.n if isinstance(space, Discrete) else space.nvec)).astype(int)
        return self.quarantine(actions, False) if "quarantine" in self.action_names else actions
