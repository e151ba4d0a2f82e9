"""The protocols and planners that relay."""

import gymnasium as gym
import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

import wsn_gym
from helpers import CLUSTER, plan, started
from wsn_baselines.clustering.eeuc import _choose_relays

PLANNERS = {"planner": "none", "planner-relays": "forward", "planner-tree": "fuse"}


def share_of_bound(name, seeds, **options):
    table = wsn_gym.evaluate(CLUSTER, [name], seeds, end="first_death", **options)
    batch = gym.make_vec(CLUSTER, len(seeds), action="tree", relaying=PLANNERS[name], **options)
    batch.reset(seed=list(seeds))
    assert not table.rerouted.any() and not table.out_of_range.any()
    return (table.score / wsn_gym.lifetime_bound(batch)).mean()


def playing(name, seed=0, **options):
    """Yields the environment after each round."""
    env, obs = started(seed=seed, **wsn_gym.policy_needs(name, CLUSTER), **options)
    policy, info = wsn_gym.make_policy(name, env, seed=seed), {}
    while not info:
        obs, *_, info = env.step(policy.predict(obs)[0])
        yield env


@pytest.mark.parametrize(
    ("name", "scenario", "least"),
    [
        ("planner-relays", "field-200", 0.9),
        ("planner-relays", "edge-400", 0.88),
        ("planner-relays", "three-tier", 0.9),
        ("planner-tree", "field-200", 0.98),
        ("planner-tree", "edge-400", 0.98),
    ],
)
def test_planners_near_their_bounds(name, scenario, least):
    assert least <= share_of_bound(name, range(2), scenario=scenario) <= 1


@pytest.mark.parametrize(
    ("name", "range_m"), [("planner", 100), ("planner-relays", 70), ("planner-tree", 70)]
)
def test_planners_allow_for_range_and_partial_fusion(name, range_m):
    options = {"n_nodes": 50, "initial_energy_j": 0.2, "range_m": range_m, "fusion_ratio": 0.3}
    assert 0.8 <= share_of_bound(name, range(2), **options) <= 1


@pytest.mark.parametrize("name", ["planner-relays", "planner-tree", "mte", "pedap"])
def test_links_of_just_the_range_are_used(name):
    chain = {"layout": [(0.3 * 3 + 7 * k, 1) for k in range(1, 12)], "sink": (0.3 * 3, 1)}
    assert next(playing(name, **chain, range_m=7 + 1e-12)).metrics()["delivered"] == 11


@pytest.mark.parametrize(
    ("name", "rival"),
    [
        ("planner", "leach,p=0.05"),
        ("planner-relays", "leach-multihop,p=0.1"),
        ("planner-tree", "pedap"),
    ],
)
def test_planners_still_lead_among_groups_of_nodes(name, rival):
    options = {"n_nodes": 700, "initial_energy_j": 0.04, "end": "first_death"}
    own, other = wsn_gym.evaluate(CLUSTER, [name, rival], [0], **options).score
    assert own > 1.2 * other


def test_a_planner_starts_afresh_in_each_episode_and_each_row():
    options = {"n_nodes": 20, "initial_energy_j": 0.05, "action": "tree", "relaying": "forward"}
    batch = gym.make_vec(CLUSTER, 2, **options)
    policy, runs = wsn_gym.make_policy("planner-relays", batch), []
    for seeds in [0, 1], [0, 2]:
        obs = batch.reset(seed=seeds)[0]
        policy.reseed(seeds)
        for _ in range(15):
            obs = batch.step(policy.predict(obs)[0])[0]
        runs.append(obs)
    assert (runs[0][0] == runs[1][0]).all() and (runs[0][1] != runs[1][1]).any()


@pytest.mark.parametrize(("n_nodes", "layout"), [(60, "uniform"), (1200, "clustered")])
def test_pedap_builds_the_minimum_spanning_tree(n_nodes, layout):
    env = next(playing("pedap", n_nodes=n_nodes, layout=layout))
    places_m, radio = np.vstack([env.positions, env.sink]), env.config.radio
    cost_j = radio.tx_j(cdist(places_m, places_m))
    cost_j[:-1, :-1] += radio.rx_j
    found_j = cost_j[range(n_nodes), plan(env)[0]].sum()
    assert found_j == pytest.approx(minimum_spanning_tree(cost_j).sum(), rel=1e-6)


def test_pedap_pa_passes_the_long_link_around_as_often_as_its_period_says():
    far = {"layout": [(100, 0), (100, 5), (100, -5)], "sink": (0, 0), "max_rounds": 30}
    for name, n_changes in ("pedap", 0), ("pedap-pa,period=10", 2), ("pedap-pa,period=1", 29):
        leaders = [plan(env)[0].tolist().index(3) for env in playing(name, **far)]
        assert np.count_nonzero(np.diff(leaders)) == n_changes


def test_eeuc_has_more_heads_near_the_sink_only_if_its_radii_are_unequal():
    def nearer_share(c):
        name = f"eeuc,radius_m=120,direct_m=100,c={c},tentative=0.4"
        rounds = playing(name, scenario="edge-400", n_nodes=400, max_rounds=40, initial_energy_j=50)
        return np.mean(np.concatenate([e.positions[plan(e)[1], 1] > 200 for e in rounds]))

    assert nearer_share(0) == pytest.approx(0.5, abs=0.06) and nearer_share(0.7) > 0.62


def test_eeuc_takes_the_richer_of_its_two_best_relays():
    xy_m = np.array([(170, 25), (160, 10), (155, 0), (200, 0), (100, 0)], float)  # richest first
    onward = _choose_relays(tuple(xy_m.T.copy()), np.hypot(*xy_m.T), np.full(5, 50.0), 158.0)
    assert onward[2:].tolist() == [-1, 1, -1]


@pytest.mark.parametrize("name", ["leach", "heed"])
def test_a_multihop_protocol_elects_the_heads_of_its_base(name):
    params = {"leach": ",p=0.2", "heed": ",radius_m=80,c_prob=0.05"}[name]
    (near, led), (relayed, also_led) = (
        plan(next(playing(name + kind + params, scenario="edge-400"))) for kind in ("", "-multihop")
    )
    assert (led == also_led).all() and (near[~led] == relayed[~led]).all()
    assert (relayed[led] != 100).sum() > led.sum() / 2


def test_least_energy_paths_make_a_hot_spot_near_the_sink():
    def first_dead(name, seed):
        """The share of the nodes that are nearer the sink than it."""
        *_, env = playing(name, seed, scenario="edge-400")
        sink_m = np.linalg.norm(env.positions - env.sink, axis=1)
        return (sink_m < sink_m[env.energy_j.argmin()]).mean()

    assert np.median([first_dead("leach-multihop,p=0.33", seed) for seed in range(9)]) < 0.25
    assert np.median([first_dead("leach,p=0.1", seed) for seed in range(9)]) > 0.75


def test_a_protocol_runs_under_a_looser_rule_but_not_under_a_stricter_one():
    wsn_gym.make_policy("planner", gym.make(CLUSTER, action="tree"))
    with pytest.raises(wsn_gym.InputError, match="relaying='fuse'"):
        wsn_gym.make_policy("pegasis", gym.make(CLUSTER, action="tree", relaying="forward"))
