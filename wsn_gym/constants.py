"""The numbers of the simulators that protocols and learners need.

- `TABLE_SIZE`: the entries of a routing node's neighbour table.
- `POWER_DBM`: each level's dB from full power, which is level 0. On a CC2420 that is 0 dBm.
- `POWER_SPAN_DB`: how far below full power the action `power` = -1 lies.
- `MARGIN_DB`: the margin over the noise floor that a link needs when `relay_cost` is 0.
- `RELAY_COST_DB`: what `relay_cost` = 1 adds to that margin.
- `RANK_PENALTY`: what `rank_penalty` = 1 adds to a node's rank.
- `HOP_COST`: what a hop adds to a rank, beside its link's ETX.
- `USUAL_DOSE`: the default intensity and share of attackers, at which policies are tuned.
- `FIRST_LEADERBOARD_SEED`: training and tuning must stay below this seed.
"""

from wsn_gym.attacks.config import USUAL_DOSE
from wsn_gym.episodes.play import FIRST_LEADERBOARD_SEED
from wsn_gym.routing.actions import RANK_PENALTY, RELAY_COST_DB
from wsn_gym.routing.protocol.tables import HOP_COST, MARGIN_DB
from wsn_gym.routing.radio.profiles import POWER_DBM, POWER_SPAN_DB
from wsn_gym.routing.state import TABLE_SIZE

__all__ = [
    "FIRST_LEADERBOARD_SEED",
    "HOP_COST",
    "MARGIN_DB",
    "POWER_DBM",
    "POWER_SPAN_DB",
    "RANK_PENALTY",
    "RELAY_COST_DB",
    "TABLE_SIZE",
    "USUAL_DOSE",
]
