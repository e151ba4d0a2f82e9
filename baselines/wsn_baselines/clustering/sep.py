"""SEP."""

from collections.abc import Mapping

from wsn_baselines.clustering.leach import TunedLeach
from wsn_gym.compiling import Array


class Sep(TunedLeach):
    """LEACH in which larger batteries lead more often (Smaragdakis et al. 2004).

    A node's share is p times its battery over the mean battery: the paper's two classes, for any
    number of them. With equal batteries it is LEACH.
    """

    batched = True

    def shares(self, columns: Mapping[str, Array]) -> Array:
        battery_j = columns["initial_energy_j"]
        return self.p * battery_j / battery_j.mean(axis=1, keepdims=True)
