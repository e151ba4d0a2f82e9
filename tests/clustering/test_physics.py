import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wsn_gym
from helpers import TWO_SLOPE, heads, plan, spent_j, started, tree
from naive_clustering import NaiveNetwork
from wsn_gym.clustering.config import ClusterConfig

TRACKS = [
    ("heads", "none"),
    *(("relays", rule) for rule in ("forward", "fuse")),
    *(("tree", rule) for rule in ("none", "forward", "fuse")),
]
LINE = {"layout": [(10, 0), (20, 0), (30, 0)], "sink": (0, 0), "end": "last_death"}


@pytest.mark.parametrize(
    ("distance_m", "two_slope_j", "single_slope_j"),
    [
        (10, 2.04e-4, 2.4e-4),
        (50, 3.0e-4, 1.2e-3),
        (87.705802, 5.076923e-4, 3.276923e-3),
        (100, 7.2e-4, 4.2e-3),
        (150, 2.8325e-3, 9.2e-3),
    ],
)
def test_radio_table(distance_m, two_slope_j, single_slope_j):
    for options, expected_j in (TWO_SLOPE, two_slope_j), ({}, single_slope_j):
        env, _ = started(layout=[(distance_m, 0)], sink=(0, 0), **options)
        assert env.config.radio.tx_j(distance_m) == pytest.approx(expected_j, rel=1e-6)
        assert spent_j(env, heads(1)) == pytest.approx([expected_j], rel=1e-6)


def play_beside_naive(env, rng, rounds):
    naive, n = NaiveNetwork(env), env.config.n_nodes
    for _ in range(rounds):
        chosen = np.flatnonzero(rng.random(n) < rng.choice([0, 0.05, 0.3, 1]))
        if env.config.action == "tree":
            towards_sink = rng.integers(np.arange(n) + 1, n + 1)
            parents = np.where(rng.random(n) < 0.1, rng.integers(0, n, n), towards_sink)
            action, repeat = tree(parents, chosen), lambda: naive.play_tree(parents, chosen)  # noqa: B023
        elif env.config.action == "relays":
            cost = (rng.uniform(-1, 1, n) * rng.choice([0, 0.1, 1])).astype(np.float32)
            action = np.column_stack([heads(n, *chosen), cost]).ravel()
            repeat = functools.partial(naive.play_relays, chosen, cost.tolist())
        else:
            action, repeat = heads(n, *chosen), lambda: naive.play_heads(chosen)  # noqa: B023
        for _ in range(rng.integers(1, 3)):  # an unchanged plan needs no set-up
            obs, _, terminated, truncated, _ = env.step(action)
            repeat()
            np.testing.assert_allclose(env.energy_j, naive.energy_j, rtol=1e-9, atol=1e-14)
            for count in "delivered", "rerouted", "out_of_range":
                assert env.metrics()[count] == getattr(naive, count), count
            assert env.metrics()["alive"] == len(naive.living)
            assert obs in env.observation_space
            if terminated or truncated:
                return


@pytest.mark.parametrize("control_bits", [0, 200])
@pytest.mark.parametrize(("action", "relaying"), TRACKS)
@pytest.mark.parametrize("scenario", ClusterConfig.scenarios)
def test_every_scenario_matches_the_naive_round(scenario, action, relaying, control_bits):
    options = {"action": action, "relaying": relaying, "control_bits": control_bits}
    env, _ = started(scenario=scenario, end="last_death", **options)
    play_beside_naive(env, np.random.default_rng(1), 12 if env.config.n_nodes <= 100 else 4)


@pytest.mark.parametrize(("action", "relaying"), TRACKS)
@given(
    seed=st.integers(0, 2**32),
    n_nodes=st.integers(1, 40),
    range_m=st.sampled_from([None, 47, 93]),
    layout=st.sampled_from(["uniform", "clustered", "grid", "star", "tree"]),
    control_bits=st.sampled_from([0, 300]),
    fusion_ratio=st.sampled_from([0, 0.3, 1]),
)
def test_dying_networks_match_the_naive_round_and_balance(action, relaying, seed, **options):
    options |= {"action": action, "relaying": relaying}
    if options["layout"] in ("grid", "star", "tree") and action != "tree":
        options["layout"] = "uniform"  # rounding, not the rule, decides their many ties
    battery_j = 0.0300007  # on a grid, a round number would be spent to the last bit
    env, _ = started(seed=seed, initial_energy_j=battery_j, end="last_death", **options)
    play_beside_naive(env, np.random.default_rng(seed), 60)
    metrics = env.metrics()
    assert (env.energy_j >= 0).all()
    assert metrics["energy_spent_j"] + env.energy_j.sum() == pytest.approx(
        battery_j * options["n_nodes"]
    )


def test_a_head_is_charged_once():
    env, _ = started(layout=[(100, 0)] * 20, sink=(0, 0), **TWO_SLOPE)
    assert spent_j(env, heads(20, 0))[0] == pytest.approx(4.90e-3 - 5e-6, abs=1e-5)
    assert spent_j(env, heads(20, 0))[0] == pytest.approx(19 * 2.2e-4 + 7.2e-4)


def test_a_lone_head_and_a_headless_round_cost_what_sending_direct_does():
    env, _ = started(**LINE)
    direct_j = [2.4e-4, 3.6e-4, 5.6e-4]
    assert spent_j(env, heads(3)) == pytest.approx(direct_j)
    assert spent_j(env, heads(3, 0, 1, 2)) == pytest.approx(direct_j)


def test_a_dying_head_loses_its_cluster_and_members_still_pay():
    env, _ = started(**LINE, initial_energy_j=[0.5, 1e-4, 0.5])
    assert spent_j(env, heads(3, 1)) == pytest.approx([2.4e-4, 1e-4, 2.4e-4])
    assert env.metrics()["delivered"] == 0
    assert (env.metrics()["first_death"], env.metrics()["score"]) == (1, 0)


def test_the_dead_neither_lead_nor_send_and_their_readings_stay_due():
    env, _ = started(**LINE, initial_energy_j=[0.5, 1e-4, 1e-4])
    env.step(heads(3))
    assert (env.metrics()["first_death"], env.metrics()["half_death"]) == (1, 1)  # two at once
    assert spent_j(env, heads(3, 1, 2)) == pytest.approx([2.4e-4, 0, 0])  # a single survivor
    assert not plan(env)[1].any()
    assert env.metrics()["pdr"] == pytest.approx(2 / 6)
    assert "last_death" not in env.metrics()


def test_the_default_time_limit_cuts_no_episode_short():
    env, _ = started(layout=[(0, 0)], sink=(0, 0), initial_energy_j=0.01)
    while not any((step := env.step(heads(1)))[2:4]):
        pass
    assert step[2:4] == (True, False)
    assert step[4]["metrics"]["score"] in (49, 50)


def test_heads_are_drawn_with_the_given_chance():
    env, _ = started(n_nodes=4, initial_energy_j=100)
    counts = np.zeros(4)
    for _ in range(4000):
        env.step(np.array([-7, -0.5, 0.4, 7]))
        counts += plan(env)[1]
    assert counts[[0, 3]].tolist() == [0, 4000]
    assert counts[1:3] / 4000 == pytest.approx([0.25, 0.7], abs=0.025)


@pytest.mark.parametrize(
    ("parents", "head", "slots", "multi_hop"),
    [
        ([3, 3, 3], [], 3, 0),
        ([1, 3, 1], [1], 3, 0),
        ([3, 0, 1], [0, 1], 3, 1),
        ([3, 0, 1], [], 6, 1),
    ],
)
def test_delay_and_hops(parents, head, slots, multi_hop):
    env, _ = started(**LINE, action="tree")
    env.step(tree(parents, head))
    assert (env.metrics()["delay_slots"], env.metrics()["multi_hop_rounds"]) == (slots, multi_hop)


def test_a_looping_path_sends_direct_and_is_counted():
    env, _ = started(**LINE, action="tree")
    assert spent_j(env, tree([1, 0, 1])) == pytest.approx([2.4e-4, 3.6e-4, 5.6e-4])
    assert env.metrics()["rerouted"] == 3


@pytest.mark.parametrize(("share_action", "factor"), [(-1, 1 / 3), (0, 1), (1, 3)])
def test_weights_keep_the_share_of_heads(share_action, factor):
    env, _ = started(action="weights", initial_energy_j=50)
    for _ in range(300):
        env.step(np.array([share_action, 1, -0.5, 0.5]))
    expected = 100 * env.config.typical_head_share * factor
    assert env.metrics()["heads_per_round"] == pytest.approx(expected, rel=0.05)


def test_discrete_keeps_or_replaces_the_heads():
    env, _ = started(action="discrete")
    seen = [(env.step(choice), plan(env)[1].tolist())[1] for choice in (3, 0, 3)]
    assert any(seen[0]) and seen[0] == seen[1] != seen[2]


def test_rewards():
    def rewards(reward):
        env, _ = started(**LINE | {"end": "first_death"}, initial_energy_j=0.002, reward=reward)
        return [env.step(heads(3))[1] for _ in range(4)], env

    assert rewards("lifetime")[0] == [1, 1, 1, 1]
    assert rewards("delivery")[0] == pytest.approx([1, 1, 1, 2 / 3])
    shaped, env = rewards("shaped")
    assert sum(shaped) == pytest.approx(3 + 2 / 3 - 0.002 / env.config.typical_round_j)


def test_features_equal_their_definitions():
    env, obs = started(scenario="three-tier")
    for _ in range(20):
        obs = env.step(np.full(100, -0.6))[0]
    seen, radio = wsn_gym.Policy(env).columns(obs), env.config.radio
    apart_m = np.linalg.norm(env.positions[:, None] - env.positions, axis=2)
    near, w = apart_m.argsort()[:, 1:9], env.energy_j**-10
    sink_m = np.linalg.norm(env.positions - env.sink, axis=1)
    price = w * radio.tx_j(sink_m)
    expected = {
        "x_m": env.positions[:, 0],
        "sink_distance_m": sink_m,
        "energy_j": env.energy_j,
        "round": np.full(100, 20),
        "head": plan(env)[1],
        "scarcity": w / (w + w.mean()),
        "price": price / (price + price.mean()),
        "local_scarcity": w / (w + w[near].mean(1)),
        "local_price": price / (price + price[near].min(1)),
    }
    for name, values in expected.items():
        np.testing.assert_allclose(seen[name], values, rtol=1e-5, atol=1e-7, err_msg=name)
