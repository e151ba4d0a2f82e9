"""A watchdog."""

from collections.abc import Mapping

from wsn_baselines.defence.defence import Defence
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array

_CLUSTER_LADDERS = {
    "least_handed": (8, 16, 32, 64, 128),
    "least_forwarding": (0.3, 0.45, 0.6, 0.7, 0.8),
    "most_adverts": (1.5, 3, 6),
    "most_repeats": (2.5, 6.5, 12.5, 20.5, 32.5),
}
_ROUTING_LADDERS = {
    "least_handed": (15, 60, 240, 960),
    "least_forwarding": (0.45, 0.6, 0.7, 0.8, 0.9),
    "most_request_rate": (0.25, 1, 4),
    "most_version_raises": (1.5, 3.5, 7.5),
    "most_metres_per_rank": (14, 17, 20, 24, 30),
}


class Watchdog(Defence):
    """Quarantine a node whose overheard record passes a threshold (Marti et al. 2000).

    The paper watches forwarding alone. Here each attack's sign has a threshold, tuned on training
    seeds under the mixed attack.
    """

    least_forwarding: float = TUNED
    least_handed: float = TUNED
    most_adverts: float = TUNED
    most_repeats: float = TUNED
    most_request_rate: float = TUNED
    most_version_raises: float = TUNED
    most_metres_per_rank: float = TUNED

    def searches(self) -> Mapping[str, Search]:
        ladders = _CLUSTER_LADDERS if self.clustered else _ROUTING_LADDERS
        others = (_CLUSTER_LADDERS | _ROUTING_LADDERS).keys() - ladders.keys()
        self.refuse_unused(others, f"on {self.env_id}")
        return self.from_the_middle(ladders)

    def suspects(self, obs: Array) -> Array:
        seen = self.columns(obs)
        guilty = (seen["forwarding"] < self.least_forwarding) & (
            seen["total_handed"] >= self.least_handed - 0.01
        )
        if self.clustered:
            signs = {"adverts_per_lead": self.most_adverts, "total_repeats": self.most_repeats}
        else:
            signs = {
                "request_rate": self.most_request_rate,
                "total_version_raises": self.most_version_raises,
            }
            rank = seen["claimed_rank"]  # a low rank far from the sink is a lie
            guilty |= (rank > 0) & (seen["sink_distance_m"] > self.most_metres_per_rank * rank)
        for name, most in signs.items():
            guilty |= seen[name] > most
        return guilty
