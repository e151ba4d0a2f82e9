"""The state that attacks add to a network."""

import numpy as np

from wsn_gym.clustering.state import ClusterNet
from wsn_gym.jit.rows import Array, array, scalar, setting
from wsn_gym.physics.network import Network
from wsn_gym.physics.streams import N_QUANTILES
from wsn_gym.routing.state import RoutingNet

PLACEMENTS = ("random", "spread", "near_sink")
SPREAD, NEAR_SINK, GIVEN = 1, 2, len(PLACEMENTS)
HONEST = -1
N_REGIONS = 10


class Attacked(Network):
    """Ground truth, which no observation shows, and the counters that watchers keep."""

    n_attackers: int = setting(np.int64)
    n_levers: int = setting(np.int64)
    n_dealt: int = setting(np.int64)
    attacker_placement: int = setting(np.int64)
    attack_start: int = setting(np.int64)
    attack_duty: float = setting()
    attack_period: int = setting(np.int64)
    brazen: bool = setting(np.bool_)
    miss_rate: float = setting()
    attack_intensity: float = scalar()  # an adversary sets it before each step
    dealt_levers: Array = array(np.float64, "n_dealt", "n_levers")
    attackers: Array = array(np.int32, "n_attackers")
    region_counts: Array = array(np.int32, N_REGIONS)
    kind: Array = array(np.int32, "n_nodes")  # its place among the attacks dealt, or HONEST
    levers: Array = array(np.float64, "n_places", "n_levers")  # a user's attack rewrites them
    attacking: Array = array(np.bool_, "n_places")  # in this step

    first_acted: Array = array(np.int32, "n_nodes")  # a step; 0 is never
    barred_steps: Array = array(np.int32, "n_nodes")  # while it was alive
    released_steps: Array = array(np.int32, "n_nodes")  # free after its first quarantine
    steps_at_large: Array = array(np.int32, "n_nodes")  # free after its first act

    attack_key: np.uint64 = scalar(np.uint64)
    watch_key: np.uint64 = scalar(np.uint64)
    watch_draws: int = scalar(np.int64)
    watched_alive: int = scalar(np.int64)  # nodes alive when watchers were last counted
    watchers: Array = array(np.int32, "n_nodes")
    notice_chance: Array = array(np.float64, "n_nodes")
    n_counters: int = setting(np.int64)
    counters: Array = array(np.float32, "n_counters", "n_nodes")  # in physical units
    counter_scales: Array = array(np.float32, "n_counters")
    n_clues: int = setting(np.int64)
    clues: Array = array(np.float32, "n_clues", "n_nodes")  # counters that have no column


class AttackedClusterNet(ClusterNet, Attacked):
    link_loss: float = setting()
    shadowed_m2: Array = array(np.float64, N_QUANTILES)  # what 1 m² can seem to be
    delivered_before_first_death: int = scalar(np.int64)
    dropped_attack: int = scalar(np.int64)
    colliding: Array = array(np.bool_, "n_places")  # it gave all its members one slot
    detour: Array = array(np.float32, "n_places")  # of this round; see the clue `total_detour`
    carried: Array = array(np.int32, "n_places")  # children's packets that it passed on


class AttackedRoutingNet(RoutingNet, Attacked):
    n_jammers: int = scalar(np.int64)
    was_luring: Array = array(np.bool_, "n_places")
    dropped_on_purpose: Array = array(np.int32, "n_places")
    commanded_power_level: Array = array(np.int32, "n_places")  # what an attacker was told to use
    forged_frames: Array = array(np.int32, "n_places")
    heard_version: Array = array(np.int32, "n_places")
