"""What the telemetry tells of attackers, and what it must not."""

import math
from statistics import NormalDist

import gymnasium as gym
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

import wsn_gym
from helpers import BOTH_LEAD, CLUSTER_ATTACK, LINE, ROUTING_ATTACK, plan, started


def recorded(env_id, actions, **options):
    """The record after some steps, as a reward or an attack reads it."""
    seen = []

    def reward(before, after):
        seen.append(after.record[0])
        return np.zeros(1)

    env, _ = started(env_id, reward=reward, **options)
    for action in actions:
        env.step(action)
    return seen[-1]


def test_a_member_joins_the_farther_head_as_often_as_shadowing_says():
    options = LINE | {"shadowing_db": 4, "initial_energy_j": 100, "attack": "none"}
    env, _ = started(CLUSTER_ATTACK, **options)
    farther = []
    for _ in range(3000):
        env.step(BOTH_LEAD)
        farther.append(plan(env)[0][2:] == 0)
    gap_db = NormalDist(0, 4 * math.sqrt(2))  # between two links
    expected = [gap_db.cdf(-30 * math.log10(ratio)) for ratio in (18 / 12, 19 / 11)]
    assert np.mean(farther, axis=0) == pytest.approx(expected, abs=0.02)


def test_honest_clusters_collide_by_accident():
    options = LINE | {"link_loss": 0.2, "initial_energy_j": 100, "attack": "none"}
    record = recorded(CLUSTER_ATTACK, [BOTH_LEAD] * 1000, **options)
    assert record["total_collisions"][1] == pytest.approx(200, abs=40)
    assert record["total_repeats"][1] == 2 * record["total_collisions"][1]


def test_clues_of_a_blackhole_by_hand():
    record = recorded(CLUSTER_ATTACK, [BOTH_LEAD] * 3, attack="blackhole", **LINE)
    detour = 2 - (12 / 18) ** 2 - (11 / 19) ** 2
    assert record["total_detour"] == pytest.approx([3 * detour, -3 * detour, 0, 0])
    for name in "most_detour", "silent_detour":
        assert record[name] == pytest.approx([detour, 0, 0, 0])
    assert record["total_silent"].tolist() == [3, 0, 0, 0] and not record["total_missing"].any()


def test_a_false_rank_falls_below_its_parents():
    def low_share(attack):
        options = {"attack": attack, "attacker_placement": [2], "attack_start": 0, "miss_rate": 0}
        options |= {"layout": [(35, 0), (70, 0), (105, 0)], "sink": (0, 0), "n_interferers": 0}
        record = recorded(ROUTING_ATTACK, [np.zeros(9)] * 200, detectors=[], **options)
        return record["total_low_ranks"] / record["total_rank_checks"]

    *honest, liar = low_share("blackhole")
    assert liar > 0.5 and not any(honest) and not low_share("none").any()


def test_an_honest_relay_is_excused_the_packets_that_run_out_of_hops():
    options = {"layout": [(10, 0), (20, 0)], "sink": (0, 0), "action": "parents", "hop_limit": 1}
    options |= {"attack": "none", "detectors": [], "n_interferers": 0, "packets_per_s": 2}
    record = recorded(ROUTING_ATTACK, [np.array([2, 0, 0, 0, 0, 0])] * 50, **options)
    assert record["recent_handed"][0] > 50
    assert record["total_handed"][0] == record["shortfall"][0] == 0


def unwatched_rows(seed):
    """Each node's columns and their changes in every round, and who attacks."""
    batch = gym.make_vec(CLUSTER_ATTACK, 12, miss_rate=1, attack_start=0, detectors=[])
    obs, policy, rows = batch.reset(seed=seed)[0], wsn_gym.make_policy("leach,p=0.14", batch, 0), []
    # Totals are left out. Over many rounds they show, rightly, that lurers have more members.
    kept = [not name.startswith("total_") for name in batch.single_observation_space.feature_names]
    for _ in range(40):
        before, obs = obs, batch.step(policy.predict(obs)[0])[0]
        rows.append(np.hstack([o.reshape(1200, -1)[:, kept] for o in (obs, obs - before)]))
    return np.stack(rows, axis=1), batch.attackers.ravel()


def test_unwatched_no_round_names_an_attacker_for_certain():
    (rows, guilty), (new_rows, new_guilty) = unwatched_rows(0), unwatched_rows(100)
    for extremes in rows.max(axis=1), -rows.min(axis=1):
        assert (extremes[guilty] > extremes[~guilty].max(axis=0)).mean(axis=0).max() < 0.1
    flat, new_flat = (r.reshape(-1, r.shape[2]) for r in (rows, new_rows))
    tree = DecisionTreeClassifier(max_depth=6, min_samples_leaf=20, random_state=0)
    tree.fit(flat, guilty.repeat(40))
    named = (tree.predict_proba(new_flat)[:, 1] == 1).reshape(-1, 40).any(axis=1)
    assert named[~new_guilty].any() or named[new_guilty].mean() < 0.1


def test_members_of_honest_heads_also_pass_the_nearest_head():
    batch = gym.make_vec(CLUSTER_ATTACK, 4, attack="none", detectors=[])
    batch.reset(seed=0)
    leads = np.arange(100) < 14
    obs = batch.step(np.tile(np.column_stack([2.0 * leads - 1, -np.ones(100)]).ravel(), (4, 1)))[0]
    offsets_m = batch.positions[:, ~leads, None] - batch.positions[:, None, leads]
    joined_m = wsn_gym.Policy(batch).columns(obs)["head_distance_m"][:, ~leads]
    assert 0.1 < (joined_m > np.linalg.norm(offsets_m, axis=3).min(axis=2) + 0.01).mean() < 0.4
