"""The state of a routed network."""

import numpy as np

from wsn_gym.jit.rows import Array, array, scalar, setting
from wsn_gym.physics.network import Network
from wsn_gym.routing.radio.transceiver import SLOTS_PER_STEP

CAUSES = ("tx", "rx", "control", "listening")
TX, RX, CONTROL, LISTENING = range(len(CAUSES))
DROPS = ("queue", "retries", "no_route", "hop_limit", "dead_node", "attack", "quarantine")
QUEUE, RETRIES, NO_ROUTE, HOP_LIMIT, DEAD_NODE, ATTACK, QUARANTINE = range(len(DROPS))
SIGNALLING = ("trickle", "periodic", "on_demand")
TRICKLE, PERIODIC, ON_DEMAND = range(len(SIGNALLING))
FRAMES = ("data", "advert", "request", "filler")  # filler: the rest of a full routing update
DATA, ADVERT, REQUEST, FILLER = range(len(FRAMES))

NONE = -1
NO_RANK = 1e9
TABLE_SIZE = 10
MAX_CACHED_RECEIVERS = 128
N_QUANTILES = 512
N_LATENCY_BINS = 768
RING_SLOTS = 256  # more than the longest backoff


class RoutingNet(Network):
    """Powers are in mW and gains are ratios. A slot counts from the episode's start."""

    # Channel
    gain_at_1m: float = setting()
    path_loss_exponent: float = setting()
    fading_s: int = setting(np.int64)
    floor_mw: float = setting()
    faintest_gain: float = setting()
    reach_m2: float = setting()
    carrier_sense_mw: float = setting()
    n_interferers: int = setting(np.int64)
    interferer_mw: float = setting()
    interferer_stay_s: int = setting(np.int64)
    shadow_key: np.uint64 = scalar(np.uint64)
    spread_gains: Array = array(np.float32, 3, N_QUANTILES)  # shadowing, fading, jitter
    interferer_m: Array = array(np.float64, "n_interferers", 2)
    noise_mw: Array = array(np.float64, "n_places")
    noise_rise_db: Array = array(np.float64, "n_places")
    # Who can hear a broadcast: the last search's answer, and each place's own if it fits.
    receivers_in_range: Array = array(np.uint32, "n_places")
    receiver_gain: Array = array(np.float32, "n_places")
    n_cached_receivers: Array = array(np.int32, "n_places")
    cached_receivers: Array = array(np.uint32, "n_places", MAX_CACHED_RECEIVERS)
    cached_gain: Array = array(np.float32, "n_places", MAX_CACHED_RECEIVERS)

    # A broadcast, at each receiver in range
    n_coming_draws: int = setting(np.int64)
    coming_draws: Array = array(np.float64, "n_coming_draws")
    coming_jitter: Array = array(np.float64, "n_coming_draws")
    receiver_xy_m: Array = array(np.float64, 2, "n_places")
    link_keys: Array = array(np.uint64, "n_places")
    link_gain: Array = array(np.float64, "n_places")
    signal_mw: Array = array(np.float64, "n_places")  # before jitter
    heard_mw: Array = array(np.float64, "n_places")  # after it
    noise_and_interference_mw: Array = array(np.float64, "n_places")  # noise and interference
    always_lost_below_mw: Array = array(np.float64, "n_places")
    always_decoded_above_mw: Array = array(np.float64, "n_places")
    draws_after: Array = array(np.int64, "n_places")
    decoded: Array = array(np.bool_, "n_places")
    decoders: Array = array(np.uint32, "n_places")

    # Measured links
    n_traced: int = setting(np.int64)
    n_reports: int = setting(np.int64)
    trace_start_s: float = scalar()
    next_report: int = scalar(np.int64)
    report_time_s: Array = array(np.float32, "n_reports")
    report_link: Array = array(np.uint16, "n_reports", 2)
    report_value: Array = array(np.float32, "n_reports", 2)  # gain, delivery
    traced: Array = array(np.float32, "n_traced", "n_traced", 2)

    # Schedules: linked lists of what is due in each slot
    slot: int = scalar(np.int64)
    draws: int = scalar(np.int64)  # of the stream ACCESS, in this step
    access_key: np.uint64 = scalar(np.uint64)
    first_reading: Array = array(np.int32, SLOTS_PER_STEP)
    next_reading: Array = array(np.int32, "n_places")
    first_timer: Array = array(np.int32, SLOTS_PER_STEP)
    next_timer: Array = array(np.int32, "n_places")
    first_radio: Array = array(np.int32, RING_SLOTS)
    next_radio: Array = array(np.int32, "n_places")

    # Traffic and queues
    packets_per_s: float = setting()
    periodic_traffic: bool = setting(np.bool_)
    queue_packets: int = setting(np.int64)
    hop_limit: int = setting(np.int64)
    reading_slot: Array = array(np.float64, "n_nodes")  # when the next is made
    readings_made: Array = array(np.int64, "n_nodes")
    queue_start: Array = array(np.int32, "n_places")
    queue_length: Array = array(np.int32, "n_places")
    queue: Array = array(np.int32, "n_nodes", "queue_packets", 4)  # see `queues`

    # Medium access
    frame_bytes: int = setting(np.int64)
    retries: int = setting(np.int64)
    backoff_slots: int = setting(np.int64)
    listening_share: float = setting()
    in_backoff: Array = array(np.bool_, "n_places")  # it is waiting to send
    frames_due: Array = array(np.int32, "n_places", len(FRAMES))  # of signalling
    failures: Array = array(np.int32, "n_places")  # of the first packet in the queue
    busy_ccas: Array = array(np.int32, "n_places")
    receiver: Array = array(np.int32, "n_places")  # of the first packet
    handed_over: Array = array(np.bool_, "n_places")  # it arrived, but its sender does not know
    occupied_slot: Array = array(np.int64, "n_places")  # when it last sent or received
    n_senders: int = scalar(np.int64)
    senders: Array = array(np.int32, "n_places")
    sending: Array = array(np.int32, "n_places")  # the kind of frame
    sending_mw: Array = array(np.float64, "n_places")
    radio_s: Array = array(np.float64, "n_places")  # airtime in this step

    # The plan, into which every action mode is decoded
    etx_weight: float = scalar()
    hop_cost: float = scalar()
    power_level: Array = array(np.int32, "n_places")
    margin_factor: Array = array(np.float32, "n_places")  # on links into the place; see `tables`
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
    advert_at_s: Array = array(np.float64, "n_places")
    interval_s: Array = array(np.float64, "n_places")
    interval_end_s: Array = array(np.float64, "n_places")
    request_at_s: Array = array(np.float64, "n_places")
    requests_made: Array = array(np.int32, "n_places")  # since it lost its route
    request_ttl: Array = array(np.int32, "n_places")
    asked_step: Array = array(np.int32, "n_places")  # when it last sent or relayed a request
    used_step: Array = array(np.int32, "n_places")  # when its route last carried a packet

    # What each node counted in this step
    attempts: Array = array(np.int32, "n_places")
    acknowledged: Array = array(np.int32, "n_places")
    unacknowledged: Array = array(np.int32, "n_places")  # packets given up on
    received: Array = array(np.int32, "n_places")
    blamed: Array = array(np.int32, "n_places")  # packets lost at it, or on a link into it
    served: Array = array(np.int32, "n_places")
    held_slots: Array = array(np.int64, "n_places")  # by the packets served
    delay_s: Array = array(np.float64, "n_places")

    # Totals, over the packets of honest nodes
    generated: int = scalar(np.int64)
    due_from_dead: int = scalar(np.int64)  # those of `generated` that were due from dead nodes
    delivered: int = scalar(np.int64)
    lost_now: int = scalar(np.int64)
    latency_slots: int = scalar(np.int64)
    lateness_now: float = scalar()
    hops_made: int = scalar(np.int64)
    rerouted: int = scalar(np.int64)
    dropped: Array = array(np.int64, len(DROPS))
    frames_sent: Array = array(np.int64, len(FRAMES))
    latency_counts: Array = array(np.int64, N_LATENCY_BINS)

    n_table_columns: int = setting(np.int64)
    table_per_unit: Array = array(np.float32, "n_table_columns")
