"""Heights, several sinks, a moving sink, rectangles and coverage."""

import json
import math

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

import wsn_gym
from helpers import (
    CLUSTER,
    CLUSTER_ATTACK,
    ROUTING,
    SHORT_LIVED,
    TWO_SLOPE,
    heads,
    spent_j,
    started,
)
from naive_clustering import NaiveNetwork
from wsn_gym import InputError


def hills(n, seed=0):
    points_m = np.random.default_rng(seed).uniform(0, 1, (n, 3)) * (200, 120, 90)
    points_m[0, 2] = 0
    return points_m


WORLDS = {
    "heights": lambda n: {"layout": hills(n), "sink": (100, 60, 120)},
    "mast": lambda n: {"n_nodes": n, "sink": (100, 60, 40)},
    "sinks": lambda n: {"n_nodes": n, "sink": [(0, 0), (200, 60), (90, 300)]},
    "sinks on hills": lambda n: {"layout": hills(n), "sink": [(0, 0, 10), (200, 60, 80)]},
    "steered": lambda n: {"n_nodes": n, "sink_speed_m_per_step": 30},
    "all moves": lambda n: {"layout": hills(n), "sink_speed_m_per_step": 9, "speed_m_per_step": 4},
}


@pytest.mark.parametrize("world", WORLDS)
@pytest.mark.parametrize(("action", "n"), [("heads", 150), ("relays", 30), ("tree", 12)])
def test_energies_are_those_of_the_naive_reference(world, action, n):
    rules = {"control_bits": 100, "fusion_ratio": 0.1, "end": "last_death", **TWO_SLOPE}
    env, _ = started(
        action=action, field_m=(200, 120), initial_energy_j=0.02, **rules, **WORLDS[world](n)
    )
    naive, rng, info = NaiveNetwork(env), np.random.default_rng(1), {}
    for _ in range(10):
        leads, cost, parents = (
            rng.random(n) < 0.3,
            rng.uniform(-1, 1, n),
            rng.integers(n + 1, size=n),
        )
        cost, chosen = cost.astype(np.float32), np.flatnonzero(leads).tolist()
        naive.look_at(env)
        if action == "tree":
            naive.play_tree(parents, chosen)
            flat, steering = np.column_stack([parents, leads]).ravel(), rng.integers(21, size=2)
        else:
            naive.play_relays(chosen, cost.tolist()) if action == "relays" else naive.play_heads(
                chosen
            )
            flat = np.column_stack([2.0 * leads - 1, cost][: 1 + (action == "relays")]).ravel()
            steering = rng.uniform(-1, 1, 2)
        obs, *_, info = env.step(np.r_[flat, steering] if env.config.steers else flat)
        np.testing.assert_allclose(env.energy_j, naive.energy_j, rtol=1e-9, atol=1e-15)
        assert obs in env.observation_space
        if info:
            break
    assert env.metrics()["delivered"] == naive.delivered


def test_two_nodes_500_m_apart_in_height_pay_for_500_m():
    env, obs = started(layout=[(0, 0, 0), (0, 0, 500)], sink=(0, 0))
    assert spent_j(env, heads(2, 0))[1] == pytest.approx(4000 * (50e-9 + 100e-12 * 500**2))
    seen = wsn_gym.columns(env, obs)
    assert seen["z_m"].tolist() == seen["sink_distance_m"].tolist() == [0, 500]


@pytest.mark.parametrize("env_id", SHORT_LIVED)
def test_a_layout_on_its_side_plays_as_it_does_flat(env_id):
    """Distances are the same, so all but the place columns must be."""
    line_m, zeros = np.linspace(5, 90, 12), np.zeros(12)
    options = SHORT_LIVED[env_id] | (
        {"n_interferers": 0, "initial_energy_j": 1} if "Routing" in env_id else {}
    )
    flat, level, upright = (
        started(env_id, layout=np.column_stack(axes), sink=sink, **options)
        for axes, sink in [
            ((line_m, zeros), (0, 0)),
            ((line_m, zeros, zeros + 7), (0, 0)),
            ((zeros, zeros, line_m), (0, 0, 0)),
        ]
    )
    assert (flat[1] == level[1]).all() and upright[0].feature_names == (
        *flat[0].feature_names,
        "z_m",
    )
    action, ends = np.full(flat[0].action_space.shape, -0.5, np.float32), []
    for env, _ in flat, upright:
        while not (info := env.step(action)[4]):
            pass
        ends.append(info["metrics"])
    assert ends[0] == pytest.approx(ends[1]) and ends[0]["delivered"] > 0


@given(
    st.integers(0, 99),
    st.sampled_from([3, 9, 10, 70, 129, 600]),
    st.sampled_from([0.5, 40]),
    st.booleans(),
)
def test_moving_nodes_list_their_nearest(seed, n, speed, high):
    layout = hills(n, seed)[:, : 2 + high]
    layout[-2:] = layout[0]
    env, _ = started(
        seed=seed,
        layout=layout,
        speed_m_per_step=speed,
        pause_steps=1,
        initial_energy_j=99,
        field_m=200,
    )
    for _ in range(10):
        env.step(heads(n))
        apart_m, count = cdist(env.positions, env.positions), min(8, n - 1)
        np.fill_diagonal(apart_m, np.inf)
        listed = env.engine.state[0].neighbours[:, :count]
        np.testing.assert_allclose(
            np.take_along_axis(apart_m, listed, 1), np.sort(apart_m)[:, :count]
        )


def test_the_sink_moves_after_the_round_within_its_speed_and_the_field():
    env, _ = started(scenario="mobile-sink", n_nodes=2)
    for steering, expected in [
        ((0.5, 0), (105, 100)),
        ((-1, 1), (105 - 50**0.5, 100 + 50**0.5)),
        ((), None),
    ]:
        before = env.sink
        obs = env.step(np.r_[-1, -1, steering])[0]
        assert env.sink == pytest.approx(expected or before)
    seen = wsn_gym.columns(env, obs)
    assert [seen["sink_x_m"][1], seen["sink_y_m"][1]] == pytest.approx(env.sink)
    for _ in range(15):
        env.step([-1, -1, 1, 0])
    assert env.sink[0] == 200
    env.reset()
    assert env.sink.tolist() == [100, 100]
    env, _ = started(scenario="mobile-sink", action="discrete")
    env.step([2, 20, 10]), env.step(2)
    assert env.sink.tolist() == [110, 100]
    with pytest.raises(InputError, match="sink_y is 21"):
        env.step([2, 20, 21])


@pytest.mark.parametrize("env_id", [CLUSTER, CLUSTER_ATTACK])
@pytest.mark.parametrize("action", ["heads", "tree", "weights", "discrete", "relays"])
def test_a_policy_that_does_not_steer_plays_as_with_a_fixed_sink(env_id, action):
    options = SHORT_LIVED[env_id] | {"action": action}
    (fixed, _), (mobile, _) = (started(env_id, sink_speed_m_per_step=v, **options) for v in (0, 5))
    fixed.action_space.seed(0)
    for _ in range(3):
        given = fixed.action_space.sample()
        assert fixed.step(given)[1:4] == mobile.step(given)[1:4]
    assert (fixed.energy_j == mobile.energy_j).all()
    check_env(mobile.unwrapped, skip_render_check=True)


def sink_track(spec, steps, **options):
    env, obs = started(scenario="mobile-sink", **wsn_gym.policy_needs(spec, CLUSTER), **options)
    policy, track = wsn_gym.make_policy(spec, env, 0), []
    for _ in range(steps):
        obs = env.step(policy.predict(obs)[0])[0]
        track.append(env.sink)
    return np.array(track)


def test_the_paths_are_what_their_names_say():
    rich = {"initial_energy_j": 9, "n_nodes": 10}
    circle = sink_track("sink-circle,radius=0.5,base=leach", 60, **rich)[20:] - 100
    assert np.hypot(*circle.T) == pytest.approx(50, abs=0.01) and np.ptp(circle, axis=0).min() > 99
    edge = sink_track("sink-edge,base=planner", 100, **rich)[15:] - 100
    assert (np.abs(edge).max(axis=1) > 99).all() and np.ptp(edge, axis=0).min() > 199
    visits = sink_track("sink-waypoints,base=leach,points=[(100,120),(130,120)]", 8, **rich)
    assert visits[[1, 4, 7]].round(3).tolist() == [[100, 120], [130, 120], [100, 120]]
    assert np.ptp(sink_track("sink-waypoints,base=leach", 200, **rich), axis=0).min() > 90
    poor = {"layout": [(0, 0), (200, 200)], "initial_energy_j": [9, 3]}
    assert sink_track("sink-scarcity,base=direct,power=16", 20, **poor)[-1].min() > 199
    with pytest.raises(InputError, match="cannot move here"):
        wsn_gym.make_policy("sink-circle", gym.make(CLUSTER))


def test_a_defence_and_a_path_wrap_each_other():
    specs = ["watchdog,base='sink-edge'", "sink-edge,base=watchdog"]
    options = {"scenario": "mobile-sink", "n_nodes": 20, "max_rounds": 30, "detectors": []}
    from wsn_gym.policies.tuning import untuned

    with untuned():
        table = wsn_gym.evaluate(CLUSTER_ATTACK, [*specs, "watchdog"], 1, **options)
    first, second, still = table.energy_spent_j
    assert first == second != still


@pytest.mark.parametrize("planner", ["planner", "planner-relays", "planner-tree"])
def test_planners_use_the_heights_and_every_sink_and_stay_below_the_bound(planner):
    options = WORLDS["sinks on hills"](30) | {"initial_energy_j": 0.3, "end": "first_death"}
    env, _ = started(**options, **wsn_gym.policy_needs(planner, CLUSTER))
    score = wsn_gym.evaluate(CLUSTER, [planner], [0], **options).score[0]
    assert 0.85 < score / wsn_gym.lifetime_bound(env) <= 1


def test_the_bound_of_two_far_sinks_by_hand():
    env, _ = started(layout=[(0, 0), (1000, 0)], sink=[(0, 50), (1000, 50)])
    assert wsn_gym.lifetime_bound(env) == pytest.approx(0.5 / (4000 * (50e-9 + 100e-12 * 50**2)))


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"scenario": "mobile-sink"}, "moving sink"), ({"events": lambda world: None}, "events")],
)
def test_there_is_no_bound_if_the_world_can_change(options, cause):
    with pytest.raises(InputError, match=cause):
        wsn_gym.lifetime_bound(started(**options)[0])


@pytest.mark.parametrize(
    ("env_id", "options", "cause"),
    [
        (ROUTING, {"sink": [(0, 0), (9, 9)]}, "2 sinks, but the limit here is 1"),
        (CLUSTER, {"scenario": "two-sinks", "sink_speed_m_per_step": 1}, "single sink"),
        (CLUSTER, {"layout": [(0, 0, 1200), (90, 0, 1230)], "sink": (0, 0)}, r"sink=\(x, y, z\)"),
        (CLUSTER, {"layout": [(0, 0, 1), (90, 0)]}, "some have none"),
        (CLUSTER, {"layout": [(0, 0), (90, 60)], "field_m": (100, 50)}, "outside the field"),
        (CLUSTER, {"sink": (1, 2, 3, 4)}, "sink"),
    ],
)
def test_a_bad_site_names_its_cause(env_id, options, cause):
    with pytest.raises(InputError, match=cause):
        gym.make(env_id, **options)


@pytest.mark.parametrize("layout", ["uniform", "grid"])
def test_a_rectangular_field(layout):
    env, _ = started(ROUTING, field_m=(500, 125), layout=layout)
    assert env.positions.max(axis=0) == pytest.approx([500, 125], rel=0.1)
    assert (env.sink.tolist(), env.config.n_interferers) == ([250, 0], 2)


SITE = [(47.0, 8.0, 400), (47.001, 8.0, 410), (47.0, 8.002, 405)]


def feature(lat, lon, z, name):
    geometry = {"type": "Point", "coordinates": [lon, lat, z]}
    return {"type": "Feature", "geometry": geometry, "properties": {"name": name}}


@pytest.mark.parametrize(
    "text",
    [
        "name;Longitude;LAT;Altitude (m)\n"
        + "".join(
            f"{n};{b};{a};{z}\n".replace(".", ",")
            for n, (a, b, z) in zip(["a", "b", "Sink"], SITE, strict=True)
        ),
        json.dumps(
            {
                "type": "FeatureCollection",
                "features": [
                    feature(*at, n) for at, n in zip(SITE, ["a", "b", "gateway"], strict=True)
                ],
            }
        ),
    ],
)
def test_degrees_become_metres(tmp_path, text):
    """At 47°, a degree of latitude is 111,171 m on WGS 84, and one of longitude 76,056 m."""
    (path := tmp_path / "site.txt").write_text(text)
    env, _ = started(layout=path)
    np.testing.assert_allclose(env.positions, [(0, 0, 400), (0, 111.171, 410)], atol=0.005)
    np.testing.assert_allclose(env.sink, (152.112, 0, 405), atol=0.005)
    with pytest.raises(InputError, match="seems to be in degrees"):
        gym.make(CLUSTER, layout=path, sink=(47.0005, 8.001, 400))


def test_a_site_across_the_date_line(tmp_path):
    (path := tmp_path / "site.csv").write_text("lat,lon\n0,179.9995\n0,-179.9995\n")
    assert started(layout=path)[0].positions[1] == pytest.approx([111.319, 0], abs=0.005)


def test_coverage_is_the_area_of_the_living_nodes_discs():
    options = {"layout": [(50, 50), (200, 100)], "field_m": (200, 100), "sensing_range_m": 30}
    env, _ = started(initial_energy_j=[1, 0.01], end="last_death", max_rounds=5, **options)
    disc, seen = math.pi * 30**2 / 20_000, []
    for _ in range(4):
        env.step(heads(2))
        seen.append(env.metrics()["coverage"])
    assert seen == pytest.approx([1.25 * disc, disc, disc, disc], rel=0.005)
    last = env.step(heads(2))[4]["metrics"]
    assert (last["coverage"], last["coverage_steps"]) == pytest.approx(
        (seen[0], sum(seen) + seen[-1])
    )
    assert "coverage" not in started()[0].metrics()


def test_the_graph_joins_living_neighbours():
    batch = gym.make_vec(
        CLUSTER,
        2,
        layout=[(0, 0), (10, 0), (30, 0), (70, 0)],
        initial_energy_j=[1, 1e-9, 1, 1],
        end="last_death",
    )
    obs = batch.reset(seed=0)[0]
    assert wsn_gym.columns(batch, obs[0]).graph(1).tolist() == [[1, 0, 1, 2], [0, 1, 2, 3]]
    edges = wsn_gym.columns(batch, batch.step(np.full((2, 4), -1.0))[0]).graph(1)
    assert edges.tolist() == [[2, 0, 2, 6, 4, 6], [0, 2, 3, 4, 6, 7]] and edges.dtype == np.int64
    env, obs = started(ROUTING, n_nodes=20)
    for _ in range(30):
        obs = env.step(np.zeros(40, np.float32))[0]
    tables = env.engine.state[0].entry_node
    known = {(int(j), i) for i in range(20) for j in tables[i] if 0 <= j < 20}
    assert set(map(tuple, wsn_gym.columns(env, obs).graph().T.tolist())) == known != set()
