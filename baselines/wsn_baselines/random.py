"""The floor for any learner."""

import numpy as np
from gymnasium.spaces import Box, Discrete

from wsn_gym import Policy
from wsn_gym.compiling import Array


class Random(Policy):
    """Uniform draws from the action space, in any action mode."""

    batched = True

    def act(self, obs: Array) -> Array:
        space = self.action_space
        draws = self.uniform(len(obs), int(np.prod(space.shape)))
        if isinstance(space, Box):
            return (2 * draws - 1).astype(np.float32)
        choices = space.n if isinstance(space, Discrete) else space.nvec
        return np.asarray(draws * choices, np.int64)
