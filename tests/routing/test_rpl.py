"""RPL-classic, and the tuning of a protocol's timers."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import wsn_gym
from helpers import ROUTING, ROUTING_ATTACK, started, write_trace
from wsn_gym.policies import tuning
from wsn_gym.routing.state import DAO, NO_PATH, PROBE

CALM = {"shadowing_db": 0, "fading_db": 0, "jitter_db": 0, "n_interferers": 0, "sink": (0, 0)}
CONTIKI = "trickle_min_s=4.096,trickle_doublings=8"
MRHOF = np.array([0, -1, -1, 0, 0, 0])


def played(seconds, **options):
    env, _ = started(ROUTING, action="weights", signalling="rpl", duration_s=10_000, **options)
    for _ in range(seconds):
        env.step(MRHOF)
    return env, env.engine.state[0]


def test_a_light_load_is_routed_as_under_cooja():
    """There RPL-classic had 2.7 hops, and 293 control frames for each node and hour."""
    found = wsn_gym.evaluate(
        ROUTING, [f"rpl-mrhof,{CONTIKI}"], range(3), scenario="light-100", retries=7
    )
    assert 1 / 1.25 < found.hops.mean() / 2.7 < 1.25 and found.pdr.mean() > 0.94
    assert 1 / 1.25 < found.control_frames.mean() * 3.6 / 100 / 293 < 1.25


@pytest.mark.parametrize(("objective", "ranks"), [("mrhof", [1, 2.25]), ("of0", [1, 2])])
def test_a_rank_is_the_sum_of_its_links_whatever_their_signal(tmp_path, objective, ranks):
    links = {(1, 0): (-94, 1), (0, 1): (-94, 1), (2, 1): (-50, 0.8), (1, 2): (-50, 1)}
    options = {"links": write_trace(tmp_path / "a.k7", links, 3), "objective_function": objective}
    env, net = played(100, packets_per_s=1, **options)
    seen = [(env.step(MRHOF), net.rank[:2].copy())[1] for _ in range(1000)]
    middle = np.median(seen, axis=0) if objective == "of0" else np.mean(seen, axis=0)
    assert middle == pytest.approx(ranks, abs=0.15)


def test_daos_climb_the_whole_path_and_probes_keep_unused_links_fresh():
    env, net = played(7000, layout=[(50, 0), (100, 0), (150, 0)], packets_per_s=0, **CALM)
    assert net.parent[:3].tolist() == [3, 0, 1] and net.frames_sent[NO_PATH] == 0
    # Each of the sink's 14 DIOs, and each lapse, asks three nodes for DAOs of 1, 2 and 3 hops.
    assert 6 * 7 <= net.frames_sent[DAO] <= 6 * 22
    assert net.frames_sent[PROBE] == pytest.approx(3 * 7000 / 120, rel=0.2)
    assert net.entry_etx[range(3), net.parent_entry[:3]] == pytest.approx(1, abs=0.05)
    assert env.metrics()["energy_tx_j"] == 0 < env.metrics()["energy_control_j"]


def test_a_busy_channel_is_not_held_against_a_link():
    env, net = played(100, layout=[(10, 0)], packets_per_s=2, **CALM)
    net.noise_mw[0] = 1e-6  # above the threshold of sensing
    for _ in range(20):
        env.step(MRHOF)
    assert env.metrics()["dropped_retries"] > 20
    assert net.rank[0] == pytest.approx(1, abs=0.01)


def test_timers_are_tuned_for_the_scenario_unless_given(cli):
    small = {"n_nodes": 40, "duration_s": 300}
    name, moving = "rpl-tuned,margin_db=6,power_dbm=0", small | {"scenario": "mobile-100"}
    still = small | {"scenario": "light-100"}
    fast, slow = (
        wsn_gym.policy_timers(name, ROUTING, gym.make(ROUTING, **o).config) for o in (moving, still)
    )
    assert fast["trickle_doublings"] < 6 == slow["trickle_doublings"]

    def score(spec, **options):
        return wsn_gym.evaluate(ROUTING, [spec], 3, **moving, **options).score.tolist()

    given = ",".join([name, *(f"{key}={value}" for key, value in fast.items())])
    assert score(name) == score(given) == score(name, **fast) != score(name, trickle_doublings=8)
    sets = [word for key, value in moving.items() for word in ("--set", f"{key}={value}")]
    words = "--policy", name, "--seeds", 3, "--jobs", 1, "--out", "out"
    assert f"{np.mean(score(name)):.1%}" in cli("leaderboard", ROUTING, *words, *sets)[1]
    described = json.loads(Path("out/study.json").read_text())["cases"][0]["policies"][0]
    assert fast.items() <= described["parameters"].items()


def test_in_your_own_environment_a_protocol_takes_its_timers_or_refuses():
    env = gym.make(ROUTING, trickle_doublings=2)
    assert wsn_gym.make_policy("rpl-tuned,margin_db=6,power_dbm=0", env).trickle_doublings == 2
    with pytest.raises(wsn_gym.InputError, match="trickle_doublings=3"):
        wsn_gym.make_policy("rpl-tuned,trickle_doublings=3", env)


def test_a_defence_has_the_timers_of_its_undefended_protocol():
    config = gym.make(ROUTING_ATTACK, scenario="mobile-100", n_nodes=30, duration_s=200).config
    own, defended = (
        wsn_gym.policy_timers(n, ROUTING_ATTACK, config) for n in ("rpl-tuned", "trust")
    )
    assert own == defended and own["trickle_doublings"] < 6


def test_a_timer_is_tried_beyond_a_plateau(monkeypatch):
    scores = {1: 0.84, 2: 0.82, 3: 0.81, 4: 0.81, 6: 0.817, 8: 0.79, 10: 0.7}
    monkeypatch.setattr(tuning, "trial", lambda cls, env, c, *_: (scores[c.trickle_doublings],))
    found = wsn_gym.policy_timers(
        "rpl-tuned,margin_db=6,power_dbm=0", ROUTING, gym.make(ROUTING).config
    )
    assert found == {"trickle_doublings": 1, "break_after_losses": 6}
