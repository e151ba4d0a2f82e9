"""A beta reputation."""

from collections.abc import Mapping

import numpy as np

from wsn_baselines.defence.defence import Defence
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array

_LADDERS = {"least_trust": (0.5, 0.6, 0.7, 0.8, 0.9), "prior": (2, 6, 20, 60, 200)}
_PACKETS_PER_FORGERY = 20
_HONEST_REQUESTS_PER_S = 0.2


class Trust(Defence):
    """Quarantine a node whose beta reputation is low (Ganeriwal and Srivastava 2004).

    Trust is (good + `prior`) / (good + bad + `prior` + 1). Forwarded packets are good. Missing
    ones are bad, and so are surplus adverts and requests, repeats, and raised versions. It sees
    nothing wrong in a false rank. Not modelled: second-hand reports and ageing.
    """

    least_trust: float = TUNED
    prior: float = TUNED

    def searches(self) -> Mapping[str, Search]:
        return self.from_the_middle(_LADDERS)

    def suspects(self, obs: Array) -> Array:
        seen = self.columns(obs)
        handed = seen["total_handed"]
        good = handed * np.minimum(seen["forwarding"], 1)
        if self.clustered:
            misdeeds = (
                np.maximum(seen["total_adverts"] - seen["total_led"], 0) + seen["total_repeats"]
            )
        else:
            surplus = seen["total_requests"] - _HONEST_REQUESTS_PER_S * seen.shared("time_s")
            misdeeds = np.maximum(surplus, 0) + _PACKETS_PER_FORGERY * np.maximum(
                seen["total_version_raises"] - 1, 0
            )
        return (good + self.prior) / (handed + misdeeds + self.prior + 1) < self.least_trust
