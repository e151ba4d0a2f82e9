"""The state of a routed network."""

import numpy as np

from wsn_gym.jit.rows import Array, array, scalar, setting
from wsn_gym.physics.network import Network
from wsn_gym.physics.streams import N_QUANTILES
from wsn_gym.routing.radio.profiles import POWER_DBM

CAUSES = ("tx", "rx", "control", "listening")
TX, RX, CONTROL, LISTENING = range(len(CAUSES))
DROPS = ("queue", "retries", "no_route", "hop_limit", "dead_node", "attack", "quarantine")
QUEUE, RETRIES, NO_ROUTE, HOP_LIMIT, DEAD_NODE, ATTACK, QUARANTINE = range(len(DROPS))
SIGNALLING = ("trickle", "periodic", "on_demand", "rpl", "none")
TRICKLE, PERIODIC, ON_DEMAND, RPL, NO_SIGNALLING = range(len(SIGNALLING))
# A no-path is a DAO to a former parent, and a filler is the rest of a full routing update.
FRAMES = ("data", "advert", "request", "probe", "no_path", "dao", "filler")
DATA, ADVERT, REQUEST, PROBE, NO_PATH, DAO, FILLER = range(len(FRAMES))
IDLE, BACKING_OFF, SENDING, AWAITING_ACK = range(4)
N_TIMERS = 7
READING_TIMER, ADVERT_TIMER, INTERVAL_TIMER, REQUEST_TIMER, DAO_TIMER, PROBE_TIMER, WAKE_TIMER = (
    range(N_TIMERS)
)

NONE = -1
NEGLIGIBLE = 1 / 64  # of the noise floor: interference this weak before shadowing is left out
NO_RANK = 1e9
TABLE_SIZE = 10
MAX_CACHED_RECEIVERS = 128
N_LATENCY_BINS = 768
N_LEVELS = len(POWER_DBM)


class RoutingNet(Network):
    """Powers are in mW. Times count from the episode's start."""

    # Channel
    gain_at_1m: float = setting()
    path_loss_exponent: float = setting()
    fadings_per_s: float = setting()
    floor_mw: float = setting()
    faintest_gain: float = setting()
    reach_m2: float = setting()
    interfering_m2: float = setting()
    carrier_sense_mw: float = setting()
    n_interferers: int = setting(np.int64)
    interferer_share: float = setting()  # its power, over a node's full power
    interferer_stay_s: int = setting(np.int64)
    shadow_key: np.uint64 = scalar(np.uint64)
    spread_gains: Array = array(np.float32, 3, N_QUANTILES)  # shadowing, fading, jitter
    interferer_m: Array = array(np.float64, "n_interferers", 2)
    interferer_held: Array = array(np.bool_, "n_interferers")  # events moved it, so it stays
    noise_mw: Array = array(np.float64, "n_places")
    noise_rise_db: Array = array(np.float64, "n_places")
    # Who can hear a broadcast: the last search's answer, and each place's own if it fits.
    receivers_in_range: Array = array(np.uint32, "n_places")
    receiver_gain: Array = array(np.float32, "n_places")
    n_cached_receivers: Array = array(np.int32, "n_places")
    cached_receivers: Array = array(np.uint32, "n_places", MAX_CACHED_RECEIVERS)
    cached_gain: Array = array(np.float32, "n_places", MAX_CACHED_RECEIVERS)

    # The radio chip, and its power levels
    receive_w: float = setting()
    sleep_w: float = setting()
    send_w: Array = array(np.float64, N_LEVELS)
    level_share: Array = array(np.float64, N_LEVELS)  # of full power
    level_factor: Array = array(np.float32, N_LEVELS)  # on a link's margin; see `tables`
    level_shown: Array = array(np.float32, N_LEVELS)  # in the observation

    # The log of recent frames; see `reception`
    frame_slots: int = setting(np.int64)  # a power of 2
    n_frames: int = scalar(np.int64)
    oldest_frame: int = scalar(np.int64)
    quiet_us: int = scalar(np.int64)
    air_key: np.uint64 = scalar(np.uint64)
    frames: Array = array(np.int64, "frame_slots", 6)
    followed: Array = array(np.int64, "n_places")  # the first frame that a radio has not seen
    locked_on: Array = array(np.int64, "n_places")
    idle_us: Array = array(np.int64, "n_places")
    hearers: Array = array(np.uint32, "n_places")  # of the broadcast that has just ended
    hearer_mw: Array = array(np.float64, "n_places")
    overlaps: Array = array(np.int64, "frame_slots")
    overlap_mw: Array = array(np.float64, "frame_slots")

    # Measured links
    n_traced: int = setting(np.int64)
    n_reports: int = setting(np.int64)
    trace_start_s: float = scalar()
    next_report: int = scalar(np.int64)
    report_time_s: Array = array(np.float32, "n_reports")
    report_link: Array = array(np.uint16, "n_reports", 2)
    report_value: Array = array(np.float32, "n_reports", 2)  # gain, delivery
    traced: Array = array(np.float32, "n_traced", "n_traced", 2)

    # What is due; see `scheduler`
    now_us: int = scalar(np.int64)
    draws: int = scalar(np.int64)  # of the stream ACCESS, in this step
    access_key: np.uint64 = scalar(np.uint64)
    event_slots: int = setting(np.int64)
    n_events: Array = array(np.int64, 2)
    events: Array = array(np.int64, 2, "event_slots")
    event_of: Array = array(np.int32, 2, "n_places")  # where a place's event lies in each heap
    timer_us: Array = array(np.int64, "n_places", N_TIMERS)

    # Traffic and queues
    packets_per_s: Array = array(np.float64, "n_nodes")
    mean_packets_per_s: float = setting()
    periodic_traffic: bool = setting(np.bool_)
    queue_packets: int = setting(np.int64)
    hop_limit: int = setting(np.int64)
    reading_s: Array = array(np.float64, "n_nodes")  # when the next is made
    readings_made: Array = array(np.int64, "n_nodes")
    queue_start: Array = array(np.int32, "n_places")
    queue_length: Array = array(np.int32, "n_places")
    queue: Array = array(np.int64, "n_nodes", "queue_packets", 5)  # see `queues`

    # Medium access
    retries: int = setting(np.int64)
    min_backoff_exponent: int = setting(np.int64)
    max_backoff_exponent: int = setting(np.int64)
    listening_share: float = setting()
    frame_sizes: Array = array(np.int64, len(FRAMES))  # in bytes
    frames_due: Array = array(np.int32, "n_places", len(FRAMES))  # of signalling
    addressee: Array = array(np.int32, "n_places", len(FRAMES))  # of those; NONE is all
    radio_state: Array = array(np.int32, "n_places")
    ready_us: Array = array(np.int64, "n_places")  # it may not back off before this
    serving: Array = array(np.int32, "n_places")  # the kind of frame that it is trying to send
    receiver: Array = array(np.int32, "n_places")
    failures: Array = array(np.int32, "n_places")
    times_sent: Array = array(np.int32, "n_places")
    busy_ccas: Array = array(np.int32, "n_places")
    frame_of: Array = array(np.int64, "n_places")  # its own frame, or the ACK of that, in the log
    ack_due_us: Array = array(np.int64, "n_places")
    taken: Array = array(np.bool_, "n_places")  # the frame arrived, but its sender does not know
    handed_over: Array = array(np.bool_, "n_places")  # the same, of the first packet in its queue
    radio_s: Array = array(np.float64, "n_places")  # airtime in this step

    # The plan, into which every action mode is decoded
    etx_weight: float = scalar()
    hop_cost: float = scalar()
    power_level: Array = array(np.int32, "n_places")
    margin_factor: Array = array(np.float32, "n_places")  # on links into the place; see `tables`
    rank_penalty: Array = array(np.float64, "n_places")
    names_entries: bool = setting(np.bool_)  # the action does
    follows_action: Array = array(np.bool_, "n_places")

    # Neighbour tables, and the route chosen from them
    break_after_losses: int = setting(np.int64)
    entry_node: Array = array(np.int32, "n_nodes", TABLE_SIZE)
    entry_rank: Array = array(np.float32, "n_nodes", TABLE_SIZE)
    entry_hops: Array = array(np.int32, "n_nodes", TABLE_SIZE)
    entry_version: Array = array(np.int32, "n_nodes", TABLE_SIZE)
    entry_heard_s: Array = array(np.int32, "n_nodes", TABLE_SIZE)
    entry_snr: Array = array(np.float32, "n_nodes", TABLE_SIZE)
    entry_snr_db: Array = array(np.float32, "n_nodes", TABLE_SIZE)
    entry_snr_penalty: Array = array(np.float32, "n_nodes", TABLE_SIZE)
    entry_etx: Array = array(np.float32, "n_nodes", TABLE_SIZE)
    entry_samples: Array = array(np.float32, "n_nodes", TABLE_SIZE)  # packets behind its ETX
    entry_sink_m: Array = array(np.float32, "n_nodes", TABLE_SIZE)
    entry_cost: Array = array(np.float32, "n_nodes", TABLE_SIZE)
    parent_entry: Array = array(np.int32, "n_places")
    parent: Array = array(np.int32, "n_places")
    last_parent: Array = array(np.int32, "n_places")
    losses_in_a_row: Array = array(np.int32, "n_places")
    rank: Array = array(np.float64, "n_places")
    hops: Array = array(np.int32, "n_places")
    version: Array = array(np.int32, "n_places")

    # Signalling
    signalling: int = setting(np.int64)
    trickle_min_s: float = setting()
    trickle_max_s: float = setting()
    update_period_s: float = setting()
    route_timeout_s: float = setting()
    advertised_rank: Array = array(np.float64, "n_places")
    advertised_version: Array = array(np.int32, "n_places")
    advertised_step: Array = array(np.int32, "n_places")
    advertised_penalty: Array = array(np.float64, "n_places")
    interval_s: Array = array(np.float64, "n_places")
    requests_made: Array = array(np.int32, "n_places")  # since it lost its route
    request_ttl: Array = array(np.int32, "n_places")
    asked_step: Array = array(np.int32, "n_places")  # when it last sent or relayed a request
    used_step: Array = array(np.int32, "n_places")  # when its route last carried a packet

    # RPL-classic
    uses_of0: bool = setting(np.bool_)
    n_consistent: Array = array(np.int32, "n_places")  # DIOs in this interval that told no news
    least_rank: Array = array(np.float64, "n_places")  # since it joined
    refresh: Array = array(np.int32, "n_places")  # its DTSN, which it raises to ask for DAOs
    urgent_entry: Array = array(np.int32, "n_places")
    entry_refresh: Array = array(np.int32, "n_nodes", TABLE_SIZE)
    entry_sent_s: Array = array(np.int32, "n_nodes", TABLE_SIZE)

    # News of energy
    tells_energy: bool = setting(np.bool_)
    least_j: Array = array(np.float64, "n_nodes")
    least_step: Array = array(np.int32, "n_nodes")  # when that was measured
    entry_energy_j: Array = array(np.float32, "n_nodes", TABLE_SIZE)

    # What each node counted in this step
    attempts: Array = array(np.int32, "n_places")
    acknowledged: Array = array(np.int32, "n_places")
    unacknowledged: Array = array(np.int32, "n_places")  # packets given up on
    received: Array = array(np.int32, "n_places")
    blamed: Array = array(np.int32, "n_places")  # packets lost at it, or on a link into it
    served: Array = array(np.int32, "n_places")
    held_us: Array = array(np.int64, "n_places")  # by the packets served
    delay_s: Array = array(np.float64, "n_places")

    # Totals, over the packets of honest nodes
    generated: int = scalar(np.int64)
    due_from_dead: int = scalar(np.int64)  # those of `generated` that were due from dead nodes
    delivered: int = scalar(np.int64)
    lost_now: int = scalar(np.int64)
    delivered_now: int = scalar(np.int64)
    total_latency_s: float = scalar()
    parent_changes: int = scalar(np.int64)
    ends_at_first_death: bool = setting(np.bool_)
    lateness_now: float = scalar()
    hops_made: int = scalar(np.int64)
    rerouted: int = scalar(np.int64)
    dropped: Array = array(np.int64, len(DROPS))
    frames_sent: Array = array(np.int64, len(FRAMES))
    latency_counts: Array = array(np.int64, N_LATENCY_BINS)

    n_table_columns: int = setting(np.int64)
    table_per_unit: Array = array(np.float32, "n_table_columns")
    table_high: Array = array(np.float32, "n_table_columns")
