import gymnasium as gym
import pytest

import wsn_gym
from helpers import CLUSTER, TWO_SLOPE, started
from naive_bounds import best_mixture_of_rounds, programme
from wsn_gym.clustering.bounds import lifetime, listing

TRACKS = ["none", "forward", "fuse"]
WORLDS = [
    {},
    {"scenario": "far-sink", "fusion_ratio": 0.4},
    {"scenario": "three-tier", "fusion_ratio": 0.1, "range_m": 140},
    {"scenario": "edge-400"},
    {"scenario": "edge-400", "fusion_ratio": 0.4, "range_m": 290},
]


@pytest.mark.parametrize("options", WORLDS, ids=str)
@pytest.mark.parametrize("relaying", TRACKS)
def test_no_mixture_of_rounds_outlives_a_bound(relaying, options, monkeypatch):
    monkeypatch.setattr(lifetime, "_bound", lifetime._bound.__wrapped__)
    found = []
    for seed, n_nodes in (0, 3), (1, 4), (2, 4), (3, 4), (3, 5):
        env, _ = started(seed=seed, n_nodes=n_nodes, action="tree", relaying=relaying, **options)
        found.append(best := best_mixture_of_rounds(env))
        assert wsn_gym.lifetime_bound(env) == pytest.approx(best, rel=1e-6)
        with monkeypatch.context() as patch:  # the methods of larger networks
            patch.setattr(listing, "MOST_NODES", 0)
            relaxed = wsn_gym.lifetime_bound(env)
        assert relaxed >= best * (1 - 1e-7)
        if relaying == "none" or (relaying == "fuse" and "fusion_ratio" not in options):
            assert relaxed <= 1.01 * best
    assert max(found) > 0


def test_two_nodes_by_hand():
    env, _ = started(layout=[(100, 0), (100, 0)], sink=(0, 0))
    assert wsn_gym.lifetime_bound(env) == pytest.approx(1 / (4.2e-3 + 2.2e-4 + 2e-4))


@pytest.mark.parametrize("relaying", ["forward", "fuse"])
@pytest.mark.parametrize("copies", [1, 3])
def test_without_fusion_the_bound_is_that_of_chang_and_tassiulas(relaying, copies):
    """Nodes at 50, 100 and 150 m last 655.85 rounds. Copies on the same points change nothing."""
    line = {"layout": [(50, 0), (100, 0), (150, 0)] * copies, "sink": (0, 0), **TWO_SLOPE}
    env, _ = started(**line, action="tree", relaying=relaying, fusion_ratio=1)
    assert 655.85 <= wsn_gym.lifetime_bound(env) <= 655.86 * 1.001


@pytest.mark.parametrize("options", WORLDS, ids=str)
@pytest.mark.parametrize("relaying", ["none", "forward"])
def test_the_search_reaches_the_optimum_of_the_linear_programme(relaying, options):
    env, _ = started(n_nodes=30, action="tree", relaying=relaying, **options)
    assert 1 - 1e-7 <= wsn_gym.lifetime_bound(env) / programme(env) <= 1.001


@pytest.mark.parametrize(
    ("scenario", "rounds"),
    [("field-200", [424, 601]), ("three-tier", [563, 674]), ("edge-400", [132, 705])],
)
def test_bounds_that_a_separate_solver_found(scenario, rounds):
    for action, expected in zip(("heads", "relays"), rounds, strict=True):
        batch = gym.make_vec(CLUSTER, 3, scenario=scenario, action=action)
        batch.reset(seed=1_000_000)
        assert round(wsn_gym.lifetime_bound(batch).mean()) == expected


@pytest.mark.parametrize("relaying", TRACKS)
@pytest.mark.parametrize("layout", [[(5, 5)] * 9, [(k, 0) for k in range(9)]])
def test_degenerate_layouts(relaying, layout):
    env, _ = started(layout=layout, action="tree", relaying=relaying)
    assert 2400 < wsn_gym.lifetime_bound(env) < 2503  # a node cannot pay less than 0.2 mJ


def test_a_node_out_of_everyone_s_range_leaves_no_round():
    env, _ = started(action="relays", range_m=10)
    assert wsn_gym.lifetime_bound(env) == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"harvest_j_per_step": 1e-4}, "harvesting"),
        ({"speed_m_per_step": 1}, "mobility"),
        ({"n_nodes": 2001}, "2,000 nodes"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(wsn_gym.InputError, match=message):
        wsn_gym.lifetime_bound(started(**options)[0])
