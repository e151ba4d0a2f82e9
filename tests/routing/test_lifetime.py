"""Routing for lifetime, central control and radio profiles."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import wsn_gym
from helpers import ROUTING, run_constant, started

CALM = {"shadowing_db": 0, "fading_db": 0, "jitter_db": 0, "n_interferers": 0, "sink": (0, 0)}
TIMERS = "trickle_doublings=6,break_after_losses=6,margin_db=6"
TUNED, ENERGY = f"rpl-tuned,{TIMERS},power_dbm=0", f"rpl-energy,{TIMERS},penalty=12,power=4"
# The last node is out of the sink's range, and has the first two to choose from.
DIAMOND = {"layout": [(45, 10), (45, -10), (90, 0)], "packets_per_s": 2, **CALM}


def play(env, action, seconds):
    for _ in range(seconds):
        obs = env.step(np.ravel(action))[0]
    return wsn_gym.Policy(env).columns(obs)


def test_the_lifetime_score_is_deliveries_less_twice_the_losses_and_the_return_follows_it():
    env, _ = started(ROUTING, scenario="lifetime-jammed-100", initial_energy_j=0.3)
    rewards, info = [], {}
    while not info:
        _, reward, terminated, _, info = env.step(np.zeros(200))
        rewards.append(reward)
    found = info["metrics"]
    lost = found["generated"] - found["delivered"] - found["queued"]
    assert terminated and found["first_death"] == found["steps"] and lost > 100
    assert found["score"] == pytest.approx((found["delivered"] - 2 * lost) / 100)
    assert 0.3 * sum(rewards) == pytest.approx(found["score"])


def test_a_penalty_moves_the_routes_and_travels_only_in_adverts():
    env, _ = started(ROUTING, action="ranks", **DIAMOND)
    action, net = np.zeros((3, 3)), env.engine.state[0]
    before = play(env, action, 40)["rank"]
    action[first := net.parent[2], 0] = 1
    frames = env.metrics()["control_frames"]
    assert play(env, action, 6)["rank"] == pytest.approx(before, abs=0.5)
    assert net.parent[2] == 1 - first and env.metrics()["control_frames"] > frames
    action[:, 0] = 0.5, 0.5, 0
    assert play(env, action, 80)["rank"] == pytest.approx(np.add(before, [0, 0, 10]), abs=0.5)


def test_news_of_energy_spreads_by_adverts_that_cost_more():
    chain = {"layout": [(50, 0), (100, 0), (150, 0)], "initial_energy_j": [10, 40, 20], **CALM}
    envs = [started(ROUTING, action=a, packets_per_s=0, **chain)[0] for a in ("costs", "ranks")]
    assert envs[1].feature_names[18:20] == ("local_energy", "scarcity")
    assert "scarcity" not in envs[0].feature_names
    assert play(envs[1], np.zeros(9), 1)["scarcity"] == pytest.approx([1, 1, 1])
    seen, _ = play(envs[1], np.zeros(9), 29), play(envs[0], np.zeros(6), 30)
    assert seen["scarcity"] == pytest.approx([1, 1 / 4, 1 / 2], rel=0.01)
    assert seen["local_energy"][2] == pytest.approx(1 / 3, rel=0.01)
    each_j = [e.metrics()["energy_control_j"] / e.metrics()["control_frames"] for e in envs]
    assert each_j[1] / each_j[0] == pytest.approx(110 / 102, rel=0.03)


def test_given_parents_need_no_signalling_and_a_loop_ends_at_the_hop_limit():
    env, _ = started(ROUTING, action="parents", **DIAMOND)
    play(env, [[3, 0], [3, 0], [1, 0]], 50)
    found = env.metrics()
    assert found["control_frames"] == 0 and found["pdr"] > 0.99
    assert found["hops"] == pytest.approx(4 / 3, abs=0.08)
    assert play(env, [[0, 0], [2, 0], [1, 0]], 20)["routed"].tolist() == [False, True, True]
    assert env.metrics()["dropped_no_route"] > 20 and env.metrics()["dropped_hop_limit"] > 40


def test_caring_for_energy_nearly_doubles_the_score_and_the_oracle_does_better():
    names = [
        TUNED,
        f"max-min,{TIMERS},slack=2",
        f"q-routing-energy,{TIMERS},rate=0.1,toll_s=0.02",
        ENERGY,
        "oracle-router,power=8,margin_db=2,loss_cost=10",
    ]
    table = wsn_gym.evaluate(ROUTING, names, range(4), scenario="lifetime-100")
    plain, *others, energy, oracle = table.groupby("policy", sort=False).score.mean()
    assert (
        energy > 1.7 * plain and min(others) > 1.3 * plain and oracle > 1.2 * max(energy, *others)
    )


def test_the_oracle_shows_headroom_under_interference():
    names = [f"noise-aware,{TIMERS},gain=0.6", "oracle-router,power=0,margin_db=2,loss_cost=30"]
    table = wsn_gym.evaluate(ROUTING, names, range(3), duration_s=300)
    best, oracle = table.groupby("policy", sort=False).score.mean()
    assert 1 - oracle < 0.6 * (1 - best)


@pytest.mark.parametrize("base", [TUNED, ENERGY])
@pytest.mark.parametrize("n_starved", [10, 25])
def test_starving_far_nodes_does_not_raise_the_score(base, n_starved):
    class Starving(wsn_gym.Policy):
        requires = wsn_gym.policy_needs(base, ROUTING)

        def __init__(self, env, seed):
            super().__init__(env, seed)
            self._base = wsn_gym.make_policy(base, env)

        def act(self, obs):
            actions = self._base.act(obs).reshape(100, -1).copy()
            actions[self.columns(obs[0])["sink_distance_m"].argsort()[-n_starved:], -1] = -1
            return actions

    table = wsn_gym.evaluate(ROUTING, [base, Starving], range(3), scenario="lifetime-100")
    kept, starved = (own for _, own in table.groupby("policy", sort=False))
    assert starved.pdr.mean() < 0.95 and starved.score.mean() < kept.score.mean()


def test_tables_show_deaths_only_where_nodes_die(cli):
    def headings(*sets):
        words = [word for text in (*sets, "n_nodes=10") for word in ("--set", text)]
        cli(
            "leaderboard",
            ROUTING,
            "--policy",
            TUNED,
            "--policy",
            "random",
            "--seeds",
            3,
            "--jobs",
            1,
            *words,
            "--out",
            "out",
        )
        return Path("out/tables.md").read_text().splitlines()[4]

    assert "death" not in headings("duration_s=30")
    assert "half death" in headings("duration_s=200", "initial_energy_j=0.05")
    found = headings("scenario=lifetime-100", "initial_energy_j=0.05")
    assert "first death" in found and "delivery ratio" in found and "half" not in found
    headings("scenario=lifetime-100", "initial_energy_j=0.05", "sink=(900,900)")
    worst = pd.read_csv("out/episodes.csv").query("policy == 'random'").score.mean()
    assert worst < 0 and f"{worst:.1f} ±" in Path("out/tables.md").read_text()


OWN = {
    "power_dbm": [-10, 3],
    "send_ma": [5, 9],
    "receive_ma": 7,
    "sleep_ma": 0,
    "sensitivity_dbm": -90,
}


@pytest.mark.parametrize(
    ("radio", "power", "send_ma", "receive_ma", "dbm"),
    [
        ("cc2538", 0, 34, 20, 7),
        ("nrf52840", 0, 14.8, 4.6, 8),
        ("nrf52840", -0.28, 4.8, 4.6, 0),
        (OWN, -0.2, 9, 7, 3),
        (OWN, -1, 5, 7, -10),
    ],
)
def test_a_radio_draws_the_currents_of_its_table(radio, power, send_ma, receive_ma, dbm):
    env, _ = started(ROUTING, radio=radio, layout=[(1, 0)], **CALM)
    assert play(env, [0, power], 100)["power_dbm"] == pytest.approx([dbm], abs=1e-5)
    found = env.metrics()
    assert found["energy_tx_j"] == pytest.approx(found["data_frames"] * 3e-3 * send_ma * 56 * 32e-6)
    assert found["energy_rx_j"] == pytest.approx(
        found["data_frames"] * 3e-3 * receive_ma * 11 * 32e-6
    )


@pytest.mark.parametrize(("radio", "budget_db"), [("cc2420", 95), ("nrf52840", 108), (OWN, 93)])
def test_a_radio_reaches_as_far_as_its_power_and_sensitivity_allow(radio, budget_db):
    options = {"radio": radio, "action": "parents", "retries": 0, "packets_per_s": 20, **CALM}
    env, _ = started(ROUTING, layout=[(10 ** ((budget_db + 1 - 40) / 30), 0)], **options)
    play(env, [1, 0], 500)
    assert env.metrics()["pdr"] == pytest.approx(0.6314 ** (56 / 50), abs=0.015)


def test_a_radio_can_come_from_a_file(tmp_path):
    (tmp_path / "Chip.toml").write_text("".join(f"{k} = {v}\n" for k, v in OWN.items()))
    (tmp_path / "site.toml").write_text('radio = "Chip.toml"\nduration_s = 20\n')
    expected = run_constant(ROUTING, radio=OWN, duration_s=20)
    assert run_constant(ROUTING, scenario=tmp_path / "site.toml") == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"radio": "cc2240"}, "cc2420"),
        ({"radio": OWN | {"send_ma": [5]}}, "one current for each"),
        ({"radio": {"power_dbm": [0]}}, "send_ma"),
        ({"action": "parents", "signalling": "rpl"}, "action='parents'.*signalling='rpl'"),
        ({"signalling": "none"}, "action='costs'.*signalling='none'"),
        ({"min_backoff_exponent": 6}, "max_backoff_exponent"),
        ({"backoff_slots": 2}, "backoff_exponent"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(wsn_gym.InputError, match=message):
        gym.make(ROUTING, **options)
