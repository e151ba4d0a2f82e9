import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import wsn_gym
from helpers import ROUTING, ROUTING_ATTACK, run_constant, started, write_trace
from wsn_gym.routing.radio.transceiver import log_success
from wsn_gym.routing.state import ADVERT, DROPS

CALM = {"shadowing_db": 0, "fading_db": 0, "jitter_db": 0, "n_interferers": 0, "sink": (0, 0)}
# Routes form once and then stand, so that only data is on the air.
SETTLED = {"trickle_doublings": 20, "break_after_losses": 1000}


def distance_at(snr_db):
    return 10 ** ((55 - snr_db) / 30)


def after_warm_up(seconds, warm_up_s=130, **options):
    """The counts that an episode adds once routes have formed."""
    env, _ = started(ROUTING, duration_s=warm_up_s + seconds, **options)
    action, seen = np.zeros(env.action_space.shape, np.float32), []
    for count in warm_up_s, seconds:
        for _ in range(count):
            env.step(action)
        metrics = env.metrics()
        seen.append(metrics | {"waited_s": metrics["latency_s"] * metrics["delivered"]})
    return {name: seen[1][name] - seen[0][name] for name in seen[0]}


@pytest.mark.parametrize(
    ("sinr_db", "short", "long"),
    [
        (-2, 0.1244, 0.0050),
        (-1, 0.6314, 0.3110),
        (0, 0.9374, 0.8486),
        (1, 0.9948, 0.9870),
        (3, 1, 1),
    ],
)
def test_frame_success_table(sinr_db, short, long):
    found = [math.exp(log_success(10 ** (sinr_db / 10), 32 * size)) for size in (50, 127)]
    assert found == pytest.approx([short, long], abs=2e-4)


@pytest.mark.parametrize(
    ("snr_db", "expected"), [(-1, 0.6314 ** (56 / 50)), (0, 0.9374 ** (56 / 50))]
)
def test_a_link_delivers_by_its_sinr(snr_db, expected):
    """Errors count over the 6 bytes of the preamble too."""
    options = {"layout": [(distance_at(snr_db), 0)], "retries": 0, "packets_per_s": 20}
    found = after_warm_up(1000, **CALM, **SETTLED, **options)
    assert found["delivered"] / found["generated"] == pytest.approx(expected, abs=0.01)


def test_a_lossy_line_with_retries(tmp_path):
    links = {(k + 1, k): (-60, 0.7) for k in range(5)} | {(k, k + 1): (-60, 1) for k in range(5)}
    found = after_warm_up(
        100_000, links=write_trace(tmp_path / "line.k7", links, 6), packets_per_s=0.04, **SETTLED
    )
    hop = 1 - 0.3**4
    delivery = np.mean([hop**h for h in range(1, 6)])
    attempts = np.mean([hop / 0.7 * sum(hop**k for k in range(h)) for h in range(1, 6)])
    assert found["delivered"] / found["generated"] == pytest.approx(delivery, abs=0.004)
    assert found["data_frames"] / found["generated"] == pytest.approx(attempts, rel=0.02)


def test_lost_acknowledgements_cost_attempts_but_no_packets(tmp_path):
    path = write_trace(tmp_path / "link.k7", {(1, 0): (-60, 1), (0, 1): (-60, 0.5)}, 2)
    found = after_warm_up(2000, links=path, packets_per_s=5, **SETTLED)
    assert found["dropped_retries"] == 0 and found["delivered"] <= found["generated"] + 8
    assert found["data_frames"] / found["generated"] == pytest.approx(1.875, rel=0.02)


ONE_QUEUE = CALM | SETTLED | {"layout": [(10, 0)], "initial_energy_j": 1e4}
# With no backoff: sensing, turning around, the frame, turning around, the ACK and the gap.
SERVICE_S = 1e-6 * (128 + 192 + 56 * 32 + 192 + 352 + 640)


def test_one_link_carries_what_the_standard_allows():
    found = after_warm_up(200, packets_per_s=1000, **ONE_QUEUE)
    assert found["delivered"] / 200 == pytest.approx(1 / (SERVICE_S + 3.5 * 320e-6), rel=0.003)


@pytest.mark.parametrize("load", [0.01, 0.5, 0.8])
def test_a_queue_waits_as_m_d_1(load):
    options = {"packets_per_s": load / SERVICE_S, "queue_packets": 500, "min_backoff_exponent": 0}
    found = after_warm_up(3000, **options, **ONE_QUEUE)
    wait_s = found["waited_s"] / found["delivered"] - 1e-6 * (128 + 192 + 56 * 32)
    assert wait_s == pytest.approx(load * SERVICE_S / (2 * (1 - load)), rel=0.04, abs=5e-6)


@pytest.mark.parametrize("load", [0.5, 1.2])
def test_a_queue_of_one_place_loses_what_a_hand_calculation_says(load):
    """A packet holds the place until its ACK, and first waits out what is left of the last gap."""
    rate, gap_s = load / SERVICE_S, 640e-6
    held_s = SERVICE_S - (1 - math.exp(-rate * gap_s)) / rate
    found = after_warm_up(
        1000, packets_per_s=rate, queue_packets=1, min_backoff_exponent=0, **ONE_QUEUE
    )
    lost = found["dropped_queue"] / found["generated"]
    assert lost == pytest.approx(rate * held_s / (1 + rate * held_s), rel=0.01)


def test_a_timer_fires_within_the_step_in_which_it_was_set():
    """A search on demand, its answer and the packet all fit in the first second."""
    options = {"layout": [(40, 0)], "packets_per_s": 20, "signalling": "on_demand"}
    assert run_constant(ROUTING, duration_s=1, **CALM, **options)["delivered"] > 5


@pytest.mark.parametrize(("seconds", "frames"), [(62, 4), (2094, 9)])
def test_trickle_sends_the_tabulated_frames(seconds, frames):
    """The only node is out of range, so every advert is the sink's."""
    options = {"layout": [(1e4, 0)], "trickle_min_s": 4.096, "trickle_doublings": 8}
    env, _ = started(ROUTING, duration_s=seconds, **CALM, **options)
    for _ in range(seconds):
        env.step(np.zeros(2))
    assert env.engine.state[0].frames_sent[ADVERT] == frames


@pytest.mark.parametrize(("power", "milliamps"), [(0, 17.4), (-0.4, 11.2), (-1, 8.5)])
def test_energy_by_hand(power, milliamps):
    found = run_constant(ROUTING, power, layout=[(1, 0)], duration_s=100, **CALM)
    assert found["energy_tx_j"] == pytest.approx(
        found["data_frames"] * 3e-3 * milliamps * 56 * 32e-6
    )
    assert found["energy_rx_j"] == pytest.approx(found["data_frames"] * 56.4e-3 * 11 * 32e-6)
    assert found["energy_listening_j"] == pytest.approx(100 * (0.564e-3 + 0.99 * 0.06e-3), rel=2e-3)


@settings(max_examples=120)
@given(
    env_id=st.sampled_from([ROUTING, ROUTING_ATTACK]),
    seed=st.integers(0, 2**32),
    n_nodes=st.integers(2, 40),
    action=st.sampled_from(["costs", "next_hop", "weights", "ranks", "parents"]),
    signalling=st.sampled_from(["trickle", "rpl", "periodic", "on_demand"]),
    radio=st.sampled_from(["cc2420", "nrf52840"]),
    end=st.sampled_from(["first_death", "last_death"]),
    traffic=st.sampled_from(["poisson", "periodic"]),
    packets_per_s=st.sampled_from([0, 0.5, 40]),
    queue_packets=st.integers(1, 9),
    speed_m_per_step=st.sampled_from([0, 8]),
    initial_energy_j=st.sampled_from([0.02, 100]),
    harvest_j_per_step=st.sampled_from([0, 1e-3]),
)
def test_every_packet_and_joule_is_accounted_for(env_id, seed, **options):
    if options["action"] == "parents":
        del options["signalling"]
    attack = {"attack_start": 5, "attacker_share": 0.4} if env_id == ROUTING_ATTACK else {}
    env, _ = started(env_id, seed, duration_s=40, detectors=[], **options, **attack)
    env.action_space.seed(seed)
    info, full_j = {}, env.energy_j.sum()
    while not info:
        obs, reward, _, _, info = env.step(env.action_space.sample())
        m = env.metrics()
        assert m["generated"] == m["delivered"] + m["queued"] + sum(
            m[f"dropped_{r}"] for r in DROPS
        )
        assert m["energy_spent_j"] + env.energy_j.sum() == pytest.approx(
            full_j + m["energy_harvested_j"], abs=1e-9
        )
        assert obs in env.observation_space and math.isfinite(reward) and env.energy_j.min() >= 0


def test_a_dead_network_still_owes_its_readings():
    found = run_constant(
        ROUTING, n_nodes=5, initial_energy_j=0.02, traffic="periodic", packets_per_s=1
    )
    assert found["steps"] < 40 and found["generated"] == 5000 and found["score"] < 0.04


def test_hidden_senders_collide_and_neighbours_do_not():
    """A radio senses another up to 100 m. Of two frames that collide, the later is lost."""
    options = CALM | SETTLED | {"packets_per_s": 30, "retries": 0}
    hidden, near = (
        after_warm_up(200, layout=[(55, 0), other], **options) for other in [(-55, 0), (55, 1)]
    )
    assert hidden["dropped_retries"] > 0.05 * hidden["generated"] > 2 * near["dropped_retries"]


@pytest.mark.parametrize("signalling", ["trickle", "rpl", "periodic", "on_demand"])
def test_routes_heal_after_a_relay_dies(signalling):
    options = {"layout": [(45, 0), (45, 25), (90, 0)], "initial_energy_j": [0.1, 100, 100]}
    found = after_warm_up(200, 250, signalling=signalling, packets_per_s=1, **CALM, **options)
    assert found["delivered"] / (found["generated"] - found["dropped_dead_node"]) > 0.97
    assert found["dropped_dead_node"] > 100


@pytest.mark.parametrize("signalling", ["trickle", "rpl", "periodic", "on_demand"])
def test_a_stranded_node_loses_its_packets_as_no_route(signalling):
    found = run_constant(ROUTING, layout=[(900, 0), (910, 0)], signalling=signalling, **CALM)
    assert found["dropped_no_route"] == found["generated"] - found["queued"] > 500


def test_loops_end_at_the_hop_limit():
    env, _ = started(ROUTING, action="next_hop", n_nodes=40, hop_limit=5)
    env.action_space.seed(0)
    for _ in range(100):
        env.step(env.action_space.sample() * np.tile([1, 0], 40))
    assert env.metrics()["dropped_hop_limit"] > 0 and env.metrics()["hops"] <= 5


def test_load_lowers_delivery_and_saturates_below_the_ceiling():
    runs = [
        run_constant(ROUTING, packets_per_s=r, n_interferers=0, duration_s=60)
        for r in (0.1, 1, 3, 30)
    ]
    assert (np.diff([run["pdr"] for run in runs]) < 0).all()
    assert (np.diff([run["latency_s"] for run in runs]) > 0).all()
    assert runs[-1]["delivered"] / 60 < 226 and runs[-1]["dropped_queue"] > runs[-1]["delivered"]


def test_policies_meet_the_same_traffic_and_noise():
    def world(value):
        env, _ = started(ROUTING)
        for _ in range(50):
            env.step(np.full(200, value))
        return env.metrics()["generated"], env.engine.state.noise_mw.tolist()

    assert world(0) == world(-0.7)


def test_masks_open_exactly_the_entries_with_a_route():
    env, obs = started(ROUTING, action="next_hop")
    assert env.action_masks().reshape(100, 18).sum(axis=1).tolist() == [9] * 100  # never all false
    for _ in range(30):
        obs = env.step(np.zeros(200, int))[0]
    masks, seen = env.action_masks().reshape(100, 18)[:, :10], wsn_gym.Policy(env).columns(obs)
    assert masks.sum() > 400 and (masks[:, 1:] >= (seen.table("entry_rank")[:, 1:] < 127)).all()
    assert (seen.table("entry_node")[:, 1:][masks[:, 1:]] >= 0).all()
