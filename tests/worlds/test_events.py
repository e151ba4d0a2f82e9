"""Events, loads and sunlight, and metrics of the user's own."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import wsn_gym
from helpers import (
    CLUSTER,
    ROUTING,
    SHORT_LIVED,
    heads,
    run_constant,
    spent_j,
    started,
    write_trace,
)
from wsn_gym import InputError


def shuffle_energy(world):
    world.energy_j *= 0.9 + 0.25 * world.uniform(world.config.n_nodes)


@pytest.mark.parametrize("env_id", SHORT_LIVED)
def test_the_ledger_balances_with_what_events_give_and_take(env_id):
    env, _ = started(env_id, events=shuffle_energy, harvest_j_per_step=1e-4, **SHORT_LIVED[env_id])
    held_j, action, info = env.energy_j.sum(), np.full(env.action_space.shape, -0.6, np.float32), {}
    while not info:
        obs, *_, info = env.step(action)
        assert obs in env.observation_space
        np.testing.assert_allclose(wsn_gym.columns(env, obs)["energy_j"], env.energy_j, rtol=1e-6)
    m = info["metrics"]
    gained_j = (
        m["energy_given_j"] + m["energy_harvested_j"] - m["energy_taken_j"] - m["energy_spent_j"]
    )
    assert env.energy_j.sum() == pytest.approx(held_j + gained_j, abs=1e-12)
    assert min(m["energy_given_j"], m["energy_taken_j"]) > 0


@pytest.mark.parametrize("env_id", SHORT_LIVED)
def test_events_that_change_nothing_leave_the_episode_alone(env_id):
    def look(world):
        world.positions, world.sink, world.energy_j  # noqa: B018

    (plain, first), (looked, second) = (
        started(env_id, events=f, **SHORT_LIVED[env_id]) for f in (None, look)
    )
    action = np.full(plain.action_space.shape, -0.6, np.float32)
    for _ in range(5):
        assert (first == second).all()
        first, second = plain.step(action)[0], looked.step(action)[0]


@pytest.mark.parametrize("env_id", SHORT_LIVED)
def test_moves_before_the_first_step_equal_that_layout(env_id):
    there = np.random.default_rng(0).uniform(0, 100, (12, 2))

    def move(world):
        world.positions[:], world.sink = there, [(20, 30)]

    options = SHORT_LIVED[env_id] | {"field_m": 100}
    moved = run_constant(env_id, -0.6, layout=there[::-1], sink=(90, 90), events=move, **options)
    built = run_constant(env_id, -0.6, layout=there, sink=(20, 30), **options)
    assert built.items() <= moved.items() and built["delivered"]


def test_a_sink_beyond_the_field_is_seen_and_paid_for():
    def far(world):
        world.sink[:] = 500, 0

    env, _ = started(layout=[(0, 0), (10, 0)], events=far)
    assert spent_j(env, heads(2))[0] == pytest.approx(4000 * (50e-9 + 100e-12 * 500**2))
    assert wsn_gym.columns(env, env.step(heads(2))[0])["sink_distance_m"] == pytest.approx(
        [500, 490]
    )
    env.reset()
    assert env.sink.tolist() == [5, 0]


def test_a_failed_node_dies_and_stays_dead():
    def fail_then_charge(world):
        world.energy_j[:, 0] = np.where(world.step == 2, 0, 0.5)

    found = run_constant(
        CLUSTER, -1, n_nodes=3, events=fail_then_charge, max_rounds=6, end="last_death"
    )
    assert (found["first_death"], found["alive"]) == (3, 2) and found["energy_spread_j"] < 0.02


def test_a_jammer_stays_where_events_put_it():
    def jam(world):
        world.interferers[world.step == 20] = world.sink[0]

    options = {"n_nodes": 20, "n_interferers": 1, "duration_s": 100, "interferer_stay_s": 5}
    jammed, free = (run_constant(ROUTING, events=f, **options) for f in (jam, None))
    assert jammed["pdr"] < 0.25 and free["pdr"] > 0.5


def set_to(name, value):
    return lambda world: setattr(world, name, value)


def move_then_fail(world):
    world.positions[:] = 0
    world.energy_j[0, 1] = -0.25


BAD_HOOKS = [
    ({"events": lambda world: 1 / 0}, ZeroDivisionError, "events raised this"),
    ({"events": set_to("energy_j", np.full((1, 3), np.nan))}, InputError, "energy_j NaN"),
    ({"events": set_to("positions", np.zeros((3, 2)))}, InputError, r"positions shape \(3, 2\)"),
    ({"events": set_to("sink", [(1e30, 0)])}, InputError, "beyond 1e"),
    ({"events": set_to("sink", "home")}, InputError, "not an array of numbers"),
    ({"events": set_to("energy", 1)}, InputError, "may write: positions, sink, energy_j"),
    ({"events": lambda world: world.alive.fill(False)}, ValueError, "read-only"),
    ({"events": lambda world: {"energy_j": 1}}, InputError, "returned a dict"),
    ({"events": move_then_fail}, InputError, "node 1 would have -0.25 J"),
    (
        {"events": shuffle_energy, "metrics": {"m": lambda view: view.energy_j}},
        InputError,
        "'m' returned shape",
    ),
    ({"metrics": {"m": lambda view: view.step * np.nan}}, InputError, "'m' returned NaN"),
]


@pytest.mark.parametrize(("hooks", "kind", "cause"), BAD_HOOKS)
def test_a_bad_hook_is_named_and_the_step_is_undone(hooks, kind, cause):
    env, _ = started(n_nodes=3, **hooks)
    before = env.engine.state.block.copy()
    with pytest.raises(kind, match=cause):
        env.step(heads(3))
    assert (env.engine.state.block == before).all()


def test_a_bad_action_undoes_the_events_too():
    env, _ = started(n_nodes=3, events=shuffle_energy)
    with pytest.raises(InputError, match="NaN"):
        env.step(np.full(3, np.nan))
    assert env.energy_j.tolist() == [0.5] * 3


def test_measured_links_refuse_a_move(tmp_path):
    links = write_trace(tmp_path / "a.k7", {(0, 1): (-60, 1), (1, 0): (-60, 1)}, 2)
    with pytest.raises(InputError, match="measured links cannot follow"):
        run_constant(ROUTING, links=links, events=set_to("sink", [(1, 2)]))


def least_j(view):
    return view.energy_j.min(axis=1)


def test_hooks_give_one_episode_in_every_front_end():
    options = SHORT_LIVED[CLUSTER] | {"events": shuffle_energy, "metrics": {"least": least_j}}
    alone = run_constant(CLUSTER, -1, seed=1, **options)
    table = wsn_gym.evaluate(CLUSTER, ["direct"], range(4), **options)
    assert table.iloc[1][list(alone)].tolist() == list(alone.values())
    agents = wsn_gym.parallel_env(CLUSTER, **options)
    agents.reset(1)
    while agents.agents:
        infos = agents.step(dict.fromkeys(agents.agents, (-1.0,)))[4]
    assert infos.popitem()[1]["metrics"] == alone
    batch, done = wsn_gym.make_sb3_vec_env(CLUSTER, 3, seed=1, **options), [False]
    batch.reset()
    while not done[0]:
        *_, done, infos = batch.step(np.full((3, 12), -1.0))
    assert infos[0]["metrics"] == alone and "least" not in batch.metrics()[0]


def test_tables_keep_the_last_value_before_the_first_death_and_traces_keep_all():
    options = SHORT_LIVED[CLUSTER] | {
        "initial_energy_j": 0.1,
        "metrics": [least_j],
        "sensing_range_m": 40,
    }
    ends, steps = (
        wsn_gym.evaluate(CLUSTER, ["leach,p=0.3"], 2, traces=t, **options) for t in (False, True)
    )
    for end, (_, trace) in zip(ends.itertuples(), steps.groupby("seed"), strict=True):
        trace = trace.set_index("step")
        for name in "least_j", "energy_spread_j", "heads", "coverage":
            assert getattr(end, name) == trace[name][end.first_death - 1]
        assert trace.index.tolist() == list(range(end.steps + 1))
        assert (trace.least_j.iloc[-1], trace.coverage.iloc[-1], trace.pdr.iloc[-1]) == (
            0,
            0,
            end.pdr,
        )
        assert trace.heads[1:].mean() == pytest.approx(end.heads_per_round)
    env, _ = started()
    env.step(heads(100, 1, 2))
    assert env.metrics()["energy_spread_j"] == pytest.approx(env.energy_j.std())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"metrics": {"score": least_j}}, "'score' is taken"),
        ({"metrics": {"policy": least_j}}, "'policy' is taken"),
        ({"metrics": [lambda view: 0]}, "needs a name"),
        ({"rank_by": "pdrr"}, "Did you mean 'pdr'"),
        ({"harvest_j_per_step": [1, 2]}, "2 values for 100 nodes"),
        ({"harvest_trace": [1, 2]}, "Also give harvest_j_per_step"),
        ({"harvest_row_steps": 3}, "no effect"),
    ],
)
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        gym.make(CLUSTER, **options)


def test_tuning_follows_the_metric():
    found = [
        wsn_gym.make_policy(
            "leach-tuned", gym.make(CLUSTER, n_nodes=20, initial_energy_j=0.05, **o)
        ).p
        for o in (
            {"rank_by": "heads_per_round", "lower_is_better": True},
            {},
            {"rank_by": "heads_per_round"},
        )
    ]
    assert found[0] < found[1] < found[2] == 1


WORLD = """
def charge(world):
    world.energy_j[:, 0] += 1e-4

def minus_spent(view):
    return -view.spent_j.sum(axis=1)
"""


def test_the_leaderboard_ranks_by_any_metric(cli):
    Path("world.py").write_text(WORLD)
    common = [
        "leaderboard",
        CLUSTER,
        "--policy",
        "direct",
        "--policy",
        "leach,p=0.2",
        "--seeds",
        4,
        "--jobs",
        1,
    ]
    common += [
        "--set",
        "n_nodes=30",
        "--set",
        "initial_energy_j=0.1",
        "--set",
        "events=world.py:charge",
    ]

    def leader(*words):
        status, text, errors = cli(*common, *words)
        assert not status, errors
        return min("direct ", "leach,", key=text.index).strip(" ,")

    assert leader() == "leach"
    assert leader("--rank-by", "last_death") == "direct"
    assert leader("--rank-by", "last_death", "--lower-is-better") == "leach"
    assert leader("--rank-by", "world.py:minus_spent", "--traces", "--out", "out") == "leach"
    episodes, traces = pd.read_csv("out/episodes.csv"), pd.read_csv("out/traces.csv")
    assert episodes.minus_spent.max() < 0 < episodes.energy_given_j.min()
    assert {"minus_spent", "pdr", "heads", "energy_given_j"} <= set(traces)
    assert "minus_spent against" in Path("out/tables.md").read_text()
    assert Path("out/figures/minus_spent.png").exists()
    text = cli(
        *common,
        "--metric",
        "world.py:minus_spent",
        "--rank-by",
        "half_death",
        "--set",
        "max_rounds=3",
    )[1]
    assert "minus_spent" in text and "≥ 3, censored 4/4" in text


def test_a_policy_that_lacks_the_metric_gets_no_rank(cli):
    Path("m.py").write_text("def one(view):\n    return view.step * 0 + 1\n")
    words = "--policy direct --policy leach,p=1 --policy planner --seeds 3 --jobs 1"
    sets = "--set n_nodes=40 --set initial_energy_j=0.005 --rank-by m.py:one --no-bound --out out"
    status, text, _ = cli("leaderboard", CLUSTER, *words.split(), *sets.split())
    assert not status and "no one in some episodes has no rank" in text


def test_checkpoints_follow_the_metric(cli):
    words = "--algo a2c --hp steps=512 --hp validations=2 --hp validation_seeds=1"
    words += " --set n_nodes=10 --set initial_energy_j=0.05"
    status, text, errors = cli(
        "train",
        CLUSTER,
        *words.split(),
        "--rank-by",
        "heads_per_round",
        "--lower-is-better",
        "--set",
        "scenario=mobile-sink",
        "--out",
        "run",
    )
    assert not status, errors
    curve = pd.read_csv("run/curve.csv").validation_score
    assert (
        f"validation heads_per_round {curve.min():.4g}" in text and curve.min() < curve.max() < 10
    )
    assert len(wsn_gym.evaluate(CLUSTER, ["run"], 1, scenario="mobile-sink", max_rounds=3)) == 1


def test_each_node_has_its_own_load():
    options = {"layout": [(10, 0), (0, 10), (5, 5)], "traffic": "periodic", "duration_s": 50}
    assert run_constant(ROUTING, packets_per_s=[2, 0, 0.5], **options)["generated"] == 125


SUNLIGHT = [
    "0\n400\n800\n",
    "GHI (W/m2)\n-3\n400\n800\n\n",
    "Roof station\nTime;Temp;Irradiance\n2024-06-01 06:00;9,5;0\n"
    "2024-06-01 07:00;10;400,0\n2024-06-01 08:00;11;800\n",
    "step\tvalue\n0\t0\n1\t0.5\n2\t1\n",
]


@pytest.mark.parametrize("text", SUNLIGHT)
def test_measured_sunlight_repeats_and_each_node_has_its_own_panel(tmp_path, text):
    (path := tmp_path / "sun.csv").write_text(text)
    sun = {"harvest_trace": path, "harvest_row_steps": 2, "harvest_j_per_step": [1e-4, 4e-5]}
    env, _ = started(layout=[(0, 0), (0, 0)], **sun)
    gained_j = np.array([2e-4 - spent_j(env, heads(2)) for _ in range(9)])
    np.testing.assert_allclose(
        gained_j, np.outer([0, 0, 0.5, 0.5, 1, 1, 0, 0, 0.5], [1e-4, 4e-5]), atol=1e-15
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,ghi\n0,5\n1,\n2,7\n", "line 3: the sunlight is missing"),
        ("time,ghi\n0,5\n1,-9999\n", "line 3: the sunlight is '-9999'"),
        ("time,ghi\n0,5\n1,6\n2,6\n5,7\n", "line 5 breaks"),
        ("time,temperature,ghi\n1,5,\n2,6,\n", "no column could be the sunlight"),
        ("1,5\n2,6\n", "each of .* could be the sunlight"),
    ],
)
def test_bad_sunlight_names_its_cause(tmp_path, text, cause):
    (path := tmp_path / "sun.csv").write_text(text)
    with pytest.raises(InputError, match=cause):
        gym.make(CLUSTER, harvest_trace=path, harvest_j_per_step=1e-4)
