"""The state of a clustered network."""

import numpy as np

from wsn_gym.jit.rows import Array, array, scalar, setting
from wsn_gym.physics.network import Network
from wsn_gym.physics.paths import N_BLOCK_ROWS, N_NODE_ROWS

CAUSES = ("tx", "rx", "aggregation", "control")
TX, RX, AGGREGATION, CONTROL = range(len(CAUSES))
N_NEIGHBOURS = 8


class ClusterNet(Network):
    """A node's `parent` is where it sends this round: another node, or N for the sink."""

    packet_bits: float = setting()
    control_bits: float = setting()
    fusion_ratio: float = setting()
    electronics_j_per_bit: float = setting()
    aggregation_j_per_bit: float = setting()
    free_space_j_per_bit_m2: float = setting()
    multipath_j_per_bit_m4: float = setting()
    range_m: float = setting()
    relaying: int = setting(np.int64)
    typical_round_j: float = setting()
    typical_head_share: float = setting()
    ends_at_first_death: bool = setting(np.bool_)
    sink_speed_m: float = setting()
    sink_area_m: Array = array(np.float64, 4)  # where it may go: left, bottom, width and height

    # The plan, into which every action mode is decoded
    head: Array = array(np.bool_, "n_nodes")
    parent: Array = array(np.uint32, "n_nodes")
    n_relays: int = scalar(np.int64)
    relays: Array = array(np.uint32, "n_places")  # all who may receive, each before its parent

    # The round's traffic
    link_m2: Array = array(np.float64, "n_nodes")  # squared distance to the parent
    n_children: Array = array(np.int32, "n_places")
    packets_in: Array = array(np.float64, "n_places")  # those that a head would fuse
    packets_relayed: Array = array(np.float64, "n_places")  # from other heads, under `forward`
    ready_slot: Array = array(np.float64, "n_places")  # when the last child is ready to send
    arrived: Array = array(np.bool_, "n_places")  # the node's reading reached the sink

    # Carried between rounds
    direct_j: Array = array(np.float64, "n_nodes")  # a packet straight to the sink
    around_m2: Array = array(np.float64, "n_nodes")  # squared distances to its neighbours, summed
    scarcity: Array = array(np.float64, "n_nodes")  # (least energy / own energy) ** 10
    least_energy_j: float = scalar()  # of the living
    mean_scarcity: float = scalar()
    soft_min_j: float = scalar()
    last_head_round: Array = array(np.int32, "n_nodes")
    announced_head: Array = array(np.bool_, "n_nodes")
    announced_parent: Array = array(np.uint32, "n_nodes")

    # Totals
    delivered_now: int = scalar(np.int64)
    delivered: int = scalar(np.int64)
    n_heads: int = scalar(np.int64)
    whole_n_heads: int = scalar(np.int64)  # in the last round before the first death
    head_rounds: int = scalar(np.int64)
    multi_hop_rounds: int = scalar(np.int64)
    rerouted: int = scalar(np.int64)
    out_of_range: int = scalar(np.int64)
    first_out_of_range: int = scalar(np.int64)  # the round, or 0
    delay_slots: float = scalar()

    # Working space
    heard: Array = array(np.float64, 2, "n_nodes")
    n_path_blocks: int = setting(np.int64)
    n_path_slots: int = setting(np.int64)
    path_blocks: Array = array(np.float64, N_BLOCK_ROWS, "n_path_blocks")
    path_nodes: Array = array(np.float64, N_NODE_ROWS, "n_path_slots")
