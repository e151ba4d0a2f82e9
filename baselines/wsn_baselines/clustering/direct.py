"""Direct transmission."""

import numpy as np

from wsn_baselines.clustering.protocol import ClusterProtocol
from wsn_gym.compiling import Array


class Direct(ClusterProtocol):
    """Every node sends straight to the sink (Heinzelman et al. 2000)."""

    batched = True

    def act(self, obs: Array) -> Array:
        return np.full((len(obs), self.config.n_nodes), -1, np.float32)
