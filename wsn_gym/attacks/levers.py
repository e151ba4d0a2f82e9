"""What a compromised node can do, and the attacks that are made of it."""

from collections.abc import Mapping
from typing import Any

Presets = Mapping[str, Mapping[str, float]]
"""For each built-in attack, the levers that it pulls."""

CLUSTER_LEVERS = {
    "drop": "The chance that it drops each packet that it is handed.",
    "lure": "It seems nearer than it is. At 1 it seems half as far away.",
    "flood": "It sends more adverts, which every node pays to hear. At 1 it sends 10 to 50.",
    "collide": "The chance that it gives all its m members one slot. They collide and pay to send "
    "again, and each gets through with chance 1 / m.",
}
CLUSTER_PRESETS: Presets = {
    "blackhole": {"drop": 1, "lure": 1},
    "grayhole": {"drop": 0.5, "lure": 1},
    "flooding": {"flood": 1, "lure": 1},
    "scheduling": {"collide": 1, "lure": 1},
}

ROUTING_LEVERS = {
    "drop": "The chance that it drops each packet that it is handed, after acknowledging it.",
    "rank": "The share by which it understates its rank and its hops. It never claims less than a "
    "good neighbour of the sink.",
    "flood": "It sends requests, which neighbours answer. At 1 it sends 10 a second.",
    "version": "The chance that it raises the version in an advert. It sends one at least every "
    "30 s. Under `trickle` and `rpl` each raise makes the whole network rebuild.",
    "jam": "The chance that it sends noise at full power over each data frame that it hears.",
}
SUBTLE_LIE = 0.4  # a liar whose packets must still get out cannot claim much less
ROUTING_PRESETS: Presets = {
    "blackhole": {"drop": 1, "rank": 1},
    "grayhole": {"drop": 0.5},
    "flooding": {"flood": 1},
    "version": {"version": 1},
    "rank": {"rank": SUBTLE_LIE},
    "jamming": {"jam": 1},
}


class Attack:
    """Your own attack. Subclass it, write `act`, and give an instance as `attack=`.

    The options still say who is compromised, when they attack, and with what intensity. In data
    sets its label is `name`, which by default is the name of the class in lower case.

    Example:
        >>> class Picky(Attack):
        ...     def act(self, view):
        ...         return {"drop": view.step[:, None] % 2 * view.attackers}
        >>> env = gym.make("WSNClusterAttack-v0", attack=Picky(), detectors=[])
    """

    name = ""

    def act(self, view: Any) -> Mapping[str, Any]:
        """Set the levers for the coming step.

        Args:
            view: The arrays that a reward can read, and also `attackers`, an (n_envs, N) mask.
                `view.uniform(size)` gives draws that follow the seed. An episode begins where
                `view.step` is 0.

        Returns:
            A value from 0 to 1 for some of the levers, each a number or (n_envs, N). The others
            are 0, which is honest. The levers count for compromised nodes only.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a method act(self, view).")

    def __repr__(self) -> str:
        return self.name or type(self).__name__.lower()
