"""The state that every kind of network has."""

import numpy as np

from wsn_gym.jit.rows import Array, Row, array, scalar, setting

# `status`: IDLE before the first reset, DUE when the next kernel call starts an episode.
IDLE, DUE, RUNNING, TERMINATED, TRUNCATED = range(5)
# `placement`
FIXED, UNIFORM, CLUSTERED = range(3)
N_WATCHED = 5  # under attack, each node watches so many of its nearest neighbours


class Network(Row):
    """The state of one network. Subclass it to add fields.

    A kernel sees one network, with the fields `n_nodes`, `step`, `alive`, `n_alive`, `energy_j`,
    `cost_j`, `x_m`, `y_m` and `z_m`. The last three hold the nodes and then the sink. In a batch's
    state each field has a leading axis of networks.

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
    floor_m: float = setting()  # the heights of the lowest node and of the highest
    top_m: float = setting()
    has_heights: bool = setting(np.bool_)
    n_sinks: int = setting(np.int64)  # as a receiver, the place N stands for a sender's nearest
    n_points: int = setting(np.int64)  # nodes and sinks
    x_m: Array = array(np.float64, "n_points")
    y_m: Array = array(np.float64, "n_points")
    z_m: Array = array(np.float64, "n_points")
    sink_m2: Array = array(np.float64, "n_nodes")  # squared distance to the nearest sink
    was_moved: bool = scalar(np.bool_)  # by the user's events, before this step

    # Energy ledger
    n_causes: int = setting(np.int64)
    shuffles_batteries: bool = setting(np.bool_)
    harvests: bool = setting(np.bool_)
    n_sunlight_rows: int = setting(np.int64)
    sunlight_row_steps: int = setting(np.int64)
    inference_j: float = setting()
    day_steps: int = setting(np.int64)
    n_alive: int = scalar(np.int64)
    harvested_j: float = scalar()
    inferred_j: float = scalar()
    given_j: float = scalar()  # by the user's events
    taken_j: float = scalar()
    first_death: int = scalar(np.int64)  # the step in which an honest node first died, or 0
    latest_death: int = scalar(np.int64)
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
    tile_xyz_m: Array = array(np.float64, 3, "n_nodes")
    box_m: Array = array(np.float64, "n_boxes", 3, 2)  # box, axis, (low, high)
    box_span: Array = array(np.int64, "n_boxes", 2)  # its part of `tile_order`
    tile_of: Array = array(np.uint32, "n_nodes")
    candidates: Array = array(np.uint32, "n_places")
    tiled_candidates: Array = array(np.uint32, "n_nodes")
    candidates_end: Array = array(np.int64, "n_boxes")  # of a tile's part of those
    first_candidate: Array = array(np.int64, "n_boxes")  # the lowest index in the box
    boxes_to_visit: Array = array(np.int64, "n_boxes")
    n_to_visit: int = scalar(np.int64)
    nearest_keys: Array = array(np.int64, "n_ranks", "n_nodes")
    displaced_keys: Array = array(np.int64, "n_nodes")
    word_bits: int = setting(np.int64)  # these six serve to renew a tile's lists of neighbours
    bits: Array = array(np.uint64, "word_bits")
    newcomers: Array = array(np.uint64, "n_nodes", 2)
    words: Array = array(np.float64, 4, 128)
    old_keys: Array = array(np.int64, "n_neighbours", 128)
    holders: Array = array(np.uint64, 2, "n_nodes")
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
    limits: Array = array(np.float64, "n_columns", 2)  # the least and the greatest observed value
    columns: Array = array(np.float32, "n_columns", "n_nodes")
    work: Array = array(np.float64, "n_places")  # scratch

    n_appended: int = setting(np.int64)  # columns that options add, after the task's own
    appended_units: Array = array(np.float64, "n_appended", 2)  # offset and scale

    # Metrics of the moment. Those named `whole` keep their last value before the first death.
    sensing_range_m: float = setting()
    n_cells: int = setting(np.int64)  # along a side of the field
    n_sensing: int = scalar(np.int64)  # nodes alive when coverage was last measured
    coverage: float = scalar()
    whole_coverage: float = scalar()
    coverage_steps: float = scalar()
    n_own_metrics: int = setting(np.int64)
    own_metrics: Array = array(np.float64, "n_own_metrics")
    whole_own_metrics: Array = array(np.float64, "n_own_metrics")
    whole_energy_j: Array = array(np.float64, "n_nodes")
    covered: Array = array(np.bool_, "n_cells", "n_cells")

    # What each episode starts from
    fixed_m: Array = array(np.float64, "n_points", 3)
    harvest_j: Array = array(np.float64, "n_nodes")  # in a step of the brightest sunlight
    sunlight: Array = array(np.float64, "n_sunlight_rows")  # as shares of the brightest
    batteries_j: Array = array(np.float64, "n_nodes")
