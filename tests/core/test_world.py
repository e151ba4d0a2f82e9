"""Layouts, the spatial index, batteries, movement and harvesting."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial import KDTree

from helpers import heads, plan, started

RNG = np.random.default_rng(0)
HARD_LAYOUTS = {
    "uniform": RNG.uniform(0, 200, (1500, 2)),
    "line": np.column_stack([RNG.uniform(0, 200, 700), np.zeros(700)]),
    "one spot": np.ones((600, 2)),
    "stacks": RNG.integers(0, 6, (900, 2)).astype(float),
    "far apart": np.r_[RNG.normal(0, 1, (300, 2)), RNG.normal(1e4, 1, (300, 2))],
    "tiny": RNG.uniform(0, 9, (3, 2)),
}


@pytest.mark.parametrize("name", HARD_LAYOUTS)
@pytest.mark.parametrize("share", [0.002, 0.1, 0.9])
def test_members_join_the_nearest_head_with_ties_to_the_lowest(name, share):
    points = HARD_LAYOUTS[name]
    env, _ = started(layout=points, initial_energy_j=1e9)
    chosen = np.union1d(np.flatnonzero(RNG.random(len(points)) < share), [1])
    env.step(heads(len(points), *chosen))
    expected = chosen[((points[:, None] - points[chosen]) ** 2).sum(axis=2).argmin(axis=1)]
    expected[chosen] = len(points)
    assert (plan(env)[0] == expected).all()


@pytest.mark.parametrize("name", HARD_LAYOUTS)
def test_neighbours_are_the_nearest_other_nodes(name):
    points = HARD_LAYOUTS[name]
    k = min(8, len(points) - 1)
    found = started(layout=points)[0].engine.state[0].neighbours[:, :k]
    assert (found != np.arange(len(points))[:, None]).all()
    expected_m = KDTree(points).query(points, k + 1)[0][:, 1:]
    np.testing.assert_allclose(np.linalg.norm(points[found] - points[:, None], axis=2), expected_m)


@pytest.mark.parametrize("layout", ["uniform", "clustered", "grid", "star", "tree"])
def test_layouts_fill_the_field_with_distinct_points(layout):
    points = started(layout=layout, n_nodes=77, field_m=80)[0].positions
    assert points.min() >= 0 and points.max() <= 80 and np.ptp(points, axis=0).max() > 30
    assert len(np.unique(points, axis=0)) == 77


def test_uniform_is_uniform_and_clustered_is_not():
    uniform, clustered = (
        started(layout=n, n_nodes=5000)[0].positions / 200 for n in ("uniform", "clustered")
    )
    assert min(stats.kstest(axis, "uniform").pvalue for axis in uniform.T) > 0.01
    assert abs(np.corrcoef(uniform.T)[0, 1]) < 0.05
    assert stats.kstest(clustered[:, 0], "uniform").pvalue < 1e-6


def test_a_central_sink_follows_the_field_and_a_placed_one_stays():
    assert started(field_m=50)[0].sink.tolist() == [25, 25]
    env, _ = started(layout=np.array([[-10, 100], [30, 110], [0, 100]]))
    assert (env.sink.tolist(), env.config.field_m, env.config.n_nodes) == ([10, 105], 40, 3)
    assert started(scenario="far-sink", field_m=50)[0].sink.tolist() == [50, 175]


def test_tiers_have_exact_counts_and_are_dealt_anew():
    first, second = (started(seed=s, scenario="three-tier")[0].energy_j for s in (0, 1))
    assert [(first == j).sum() for j in (0.25, 0.5, 1)] == [70, 20, 10] and (first != second).any()
    assert (started(scenario="three-tier", initial_energy_j=2)[0].energy_j == 2).all()


def test_waypoint_speed_is_steady_and_nodes_gather_in_the_middle():
    env, _ = started(n_nodes=2000, field_m=2000, speed_m_per_step=(1, 19), initial_energy_j=1e6)
    speeds_m = []
    for _ in range(600):
        before_m = env.positions
        env.step(np.full(2000, -0.8))
        speeds_m.append(np.linalg.norm(env.positions - before_m, axis=1))
    assert np.max(speeds_m) <= 19 and 0 <= env.positions.min() < env.positions.max() <= 2000
    assert [np.mean(speeds_m[:20]), np.mean(speeds_m[-100:])] == pytest.approx([6.11] * 2, rel=0.06)
    assert (np.abs(env.positions - 1000) < 500).all(axis=1).mean() == pytest.approx(0.45, abs=0.04)


def test_movement_does_not_depend_on_actions():
    def last_positions(action):
        env, _ = started(
            speed_m_per_step=30, pause_steps=2, end="last_death", initial_energy_j=0.05
        )
        for _ in range(20):
            env.step(np.full(100, action))
        return env.positions

    assert (last_positions(-1) == last_positions(-0.5)).all()


def test_harvesting_follows_the_sun_and_balances():
    options = {"layout": [(50, 0)], "sink": (0, 0), "harvest_j_per_step": 1e-3, "day_steps": 40}
    env, _ = started(**options)
    harvested_j = [(env.step(heads(1)), env.metrics()["energy_harvested_j"])[1] for _ in range(40)]
    assert harvested_j[19] == harvested_j[39] == pytest.approx(1e-3 * 40 / np.pi, rel=0.01)
    assert env.energy_j[0] == pytest.approx(0.5 - 40 * 1.2e-3 + harvested_j[-1])
    env, _ = started(**options | {"harvest_j_per_step": 9})
    env.step(heads(1))
    assert (env.energy_j[0], env.metrics()["energy_harvested_j"]) == pytest.approx((0.5, 1.2e-3))
