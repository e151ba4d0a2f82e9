"""SEP."""

from wsn_baselines.clustering.leach import TunedLeach, epoch_of, rotate
from wsn_gym.compiling import Array


class Sep(TunedLeach):
    """LEACH in which larger batteries lead more often (Smaragdakis et al. 2004).

    A node's share is p times its battery over the mean battery: the paper's two classes, for any
    number of them. With equal batteries it is LEACH.
    """

    batched = True

    def act(self, obs: Array) -> Array:
        columns = self.columns(obs)
        battery_j = columns["initial_energy_j"]
        epoch = epoch_of(self.p * battery_j / battery_j.mean(axis=1, keepdims=True))
        return rotate(columns.shared("round"), columns["rounds_since_head"], epoch)
