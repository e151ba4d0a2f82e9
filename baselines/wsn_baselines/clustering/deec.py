"""DEEC."""

from collections.abc import Mapping

from wsn_baselines.clustering.leach import TunedLeach
from wsn_gym.compiling import Array


class Deec(TunedLeach):
    """LEACH in which each node's epoch follows its energy left (Qing et al. 2006).

    A node's share is p, times its battery over the mean battery, times its energy over the mean
    energy. The mean is the living nodes' true one, where the paper estimates it. A head rests until
    its epoch ends: a rest of a whole epoch drives all nodes to lead in the same round.
    """

    batched = True

    def shares(self, columns: Mapping[str, Array]) -> Array:
        battery_j, energy_j = columns["initial_energy_j"], columns["energy_j"]
        n_alive = columns["alive"].sum(axis=1, keepdims=True)
        totals_j2 = battery_j.sum(axis=1, keepdims=True) * energy_j.sum(axis=1, keepdims=True)
        scale = self.p * self.config.n_nodes * n_alive / (totals_j2 + 1e-300)
        return battery_j * energy_j * scale
