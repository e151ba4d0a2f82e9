"""The state that every kind of network has."""

import numpy as np

from wsn_gym.jit.rows import Array, Row, array, scalar, setting

# `status`: IDLE before the first reset, DUE when the next kernel call starts an episode.
IDLE, DUE, RUNNING, TERMINATED, TRUNCATED = range(5)
# `placement`
FIXED, UNIFORM, CLUSTERED = range(3)


class Network(Row):
    """The state of one network. Subclass it to add fields.

    A kernel sees one network, with the fields `n_nodes`, `step`, `alive`, `n_alive`, `energy_j`,
    `cost_j`, `x_m` and `y_m`. The last two hold the nodes and then the sink. In a batch's state
    each field has a leading axis of networks.

    Args:
        block: The bytes that hold it. The engine makes them.
        dtype: Their layout, if it is known.

    Example:
        >>> class Net(Network):
        ...     awake: Array = array(np.bool_, "n_nodes")
    """

    n_nodes: int = setting(np.int64)
    n_places: int = setting(np.int64)
    max_steps: int = setting(np.int64)
    action_mode: int = setting(np.int64)
    reward_mode: int = setting(np.int64)

    seed: np.uint64 = scalar(np.uint64)
    episode: int = scalar(np.int64)  # episodes begun since the seed was set
    key: np.uint64 = scalar(np.uint64)  # all of this episode's draws derive from it
    step: int = scalar(np.int64)  # steps played; counts the one in play
    status: int = scalar(np.int64)

    # Field and layout
    placement: int = setting(np.int64)
    left_m: float = setting()
    bottom_m: float = setting()
    width_m: float = setting()
    height_m: float = setting()
    x_m: Array = array(np.float64, "n_places")
    y_m: Array = array(np.float64, "n_places")

    # Energy ledger
    n_causes: int = setting(np.int64)
    shuffles_batteries: bool = setting(np.bool_)
    harvest_j_per_step: float = setting()
    inference_j: float = setting()
    day_steps: int = setting(np.int64)
    n_alive: int = scalar(np.int64)
    harvested_j: float = scalar()
    inferred_j: float = scalar()
    alive: Array = array(np.bool_, "n_nodes")
    energy_j: Array = array(np.float64, "n_nodes")
    initial_energy_j: Array = array(np.float64, "n_nodes")
    spent_j: Array = array(np.float64, "n_nodes")  # in the last step
    cost_j: Array = array(np.float64, "n_causes", "n_nodes")  # this step's bill
    spent_by_cause_j: Array = array(np.float64, "n_causes")
    death_step: Array = array(np.int32, "n_nodes")  # 0 while alive

    honest: Array = array(np.bool_, "n_nodes")  # only then do its readings and its death count
    quarantined: Array = array(np.bool_, "n_places")

    # Spatial index
    tree_depth: int = setting(np.int64)
    n_boxes: int = setting(np.int64)
    n_neighbours: int = setting(np.int64)
    n_ranks: int = setting(np.int64)
    tile_order: Array = array(np.uint32, "n_nodes")
    tile_xy_m: Array = array(np.float64, 2, "n_nodes")
    box_m: Array = array(np.float64, "n_boxes", 2, 2)  # box, axis, (low, high)
    box_span: Array = array(np.int64, "n_boxes", 2)  # its part of `tile_order`
    tile_of: Array = array(np.uint32, "n_nodes")
    candidates: Array = array(np.uint32, "n_places")
    tiled_candidates: Array = array(np.uint32, "n_nodes")
    candidates_end: Array = array(np.int64, "n_boxes")  # of a tile's part of those
    first_candidate: Array = array(np.int64, "n_boxes")  # the lowest index in the box
    boxes_to_visit: Array = array(np.int64, "n_boxes")
    nearest_keys: Array = array(np.int64, "n_ranks", "n_nodes")
    displaced_keys: Array = array(np.int64, "n_nodes")
    neighbours: Array = array(np.uint32, "n_nodes", "n_neighbours")  # nearest first

    # Mobility
    min_speed_m: float = setting()
    max_speed_m: float = setting()
    pause_steps: int = setting(np.int64)
    waypoint_m: Array = array(np.float64, "n_nodes", 2)
    speed_m: Array = array(np.float64, "n_nodes")
    resting_steps: Array = array(np.int64, "n_nodes")

    # The observation, column by column
    n_columns: int = setting(np.int64)
    per_unit: Array = array(np.float64, "n_columns")  # 1 / scale
    columns: Array = array(np.float32, "n_columns", "n_nodes")
    work: Array = array(np.float64, "n_places")  # scratch

    # What each episode starts from
    fixed_xy_m: Array = array(np.float64, "n_nodes", 2)
    batteries_j: Array = array(np.float64, "n_nodes")
