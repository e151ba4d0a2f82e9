import gymnasium as gym
import numpy as np
import pytest

import wsn_gym
from helpers import CLUSTER, plan, started
from wsn_baselines.clustering.fcm import memberships
from wsn_baselines.clustering.kmeans import kmeans
from wsn_baselines.clustering.mrfo import HeadSearch
from wsn_baselines.clustering.protocol import Nodes
from wsn_baselines.clustering.ttdfp import infer_radius_m
from wsn_gym.policies.registry import policy_classes

STILL = {
    k: cls for k, cls in policy_classes(CLUSTER).items() if cls.suits(gym.make(CLUSTER).config)
}
PROTOCOLS = [name for name, cls in STILL.items() if "learned" not in cls.tags]


def means(policy, seeds=20, **options):
    return wsn_gym.evaluate(CLUSTER, [policy], seeds, **options).mean(numeric_only=True)


def bounds(seeds, **options):
    batch = gym.make_vec(CLUSTER, len(seeds), **options)
    batch.reset(seed=list(seeds))
    return wsn_gym.lifetime_bound(batch)


@pytest.mark.parametrize(
    ("policy", "battery_j", "first", "last", "tolerance"),
    [
        ("direct", 0.25, 55, 117, 0.03),
        ("direct", 0.5, 109, 234, 0.03),
        ("direct", 1, 217, 468, 0.03),
        ("leach", 0.5, 932, 1312, 0.1),
        ("leach", 1, 1848, 2608, 0.1),
    ],
)
def test_published_lifetimes(policy, battery_j, first, last, tolerance):
    """Heinzelman et al. (2000)."""
    found = means(policy, scenario="leach-2000", initial_energy_j=battery_j)
    assert [found.first_death, found.last_death] == pytest.approx([first, last], rel=tolerance)


def test_pegasis_meets_its_published_half_death():
    found = means("pegasis", scenario="leach-2000", initial_energy_j=0.25)
    assert found.half_death == pytest.approx(1041, rel=0.1)


def test_leach_c_outlives_leach_as_published():
    found = [
        means(name, 8, scenario="far-sink").first_death for name in ("leach", "leach-c,p=0.05")
    ]
    assert found == pytest.approx([745, 941], rel=0.1)


def chances_and_heads(name, rounds, **options):
    env, obs = started(**options)
    policy, history = wsn_gym.make_policy(name, env, seed=0), []
    for _ in range(rounds):
        action = policy.predict(obs)[0]
        obs = env.step(action)[0]
        history.append(((action.max() + 1) / 2, plan(env)[1]))
    return map(np.array, zip(*history, strict=True))


@pytest.mark.parametrize(("p", "epoch"), [(0.05, 20), (1 / 33, 33), (1 / 7, 7), (1, 1)])
def test_each_node_leads_once_in_each_leach_epoch(p, epoch):
    _, led = chances_and_heads(f"leach,p={p}", 3 * epoch, initial_energy_j=5)
    assert (led.reshape(3, epoch, 100).sum(axis=1) == 1).all()


@pytest.mark.parametrize("name", ["leach", "sep", "deec"])
@pytest.mark.parametrize("p", [0.03, 0.15, 0.29, 0.39, 0.7])
def test_the_mean_share_of_heads_is_p(name, p):
    _, led = chances_and_heads(f"{name},p={p}", 100, initial_energy_j=5000)
    assert led.mean() == pytest.approx(p, abs=0.002 if name == "deec" else 1e-9)
    assert led.mean(axis=1).max() < 0.95  # in no round do all lead


def test_leach_thresholds():
    chance, _ = chances_and_heads("leach", 21)
    assert chance[[0, 10, 18, 19, 20]] == pytest.approx([0.05, 0.1, 0.5, 1, 0.05], rel=1e-5)


def test_sep_gives_its_two_classes_shares_of_1_and_2_in_11():
    _, led = chances_and_heads("sep,p=0.1", 66, initial_energy_j=[5] * 90 + [10] * 10)
    assert led.sum(axis=0).tolist() == [6] * 90 + [12] * 10


def test_deec_lets_the_rich_lead_more():
    _, led = chances_and_heads("deec,p=0.1", 200, initial_energy_j=[50] * 50 + [100] * 50)
    # Shares are 0.1 (2/3)^2 and 0.1 (4/3)^2.
    assert [led[:, :50].mean(), led[:, 50:].mean()] == pytest.approx([1 / 22.5, 1 / 5.6], rel=0.1)


def test_heed_covers_every_node():
    _, led = chances_and_heads("heed,radius_m=30,c_prob=0.05", 5)
    positions = started()[0].positions
    for chosen in led:
        apart_m = np.linalg.norm(positions[:, None] - positions[chosen], axis=2)
        assert apart_m.min(axis=1).max() <= 30.001 and chosen.sum() < 35


def first_plan(name, **options):
    env, obs = started(action="tree", **options)
    env.step(wsn_gym.make_policy(name, env, seed=0).predict(obs)[0])
    return [part.tolist() for part in plan(env)]


def test_mte_and_pegasis_on_a_line():
    line = {"layout": [(20, 0), (10, 0), (40, 0), (30, 0)], "sink": (0, 0)}
    assert first_plan("mte", **line, relaying="forward") == [[1, 4, 3, 0], [True] * 4]
    assert first_plan("mte", **line) == [[1, 4, 3, 0], [False] * 4]  # heads would fuse
    assert first_plan("mte,electronics=True", **line)[0] == [4, 4, 4, 4]
    assert first_plan("pegasis", **line) == [[4, 0, 3, 0], [True] * 4]


@pytest.mark.parametrize("name", ["kmeans", "fcm"])
def test_the_richest_of_each_group_leads(name):
    layout = [(0, 0), (1, 0), (0, 1), (90, 90), (91, 90), (90, 91)]
    found = first_plan(f"{name},p=0.3", layout=layout, initial_energy_j=[1, 2, 1, 1, 1, 3])
    assert found[0] == [1, 6, 1, 5, 5, 6]


@pytest.mark.parametrize(("x_m", "expected"), [(10, [0.9, 0.1]), (0, [1, 0])])
def test_fuzzy_memberships(x_m, expected):
    memberships((x_m, 0, 0), (np.array([0, 40]), np.zeros(2)), found := np.empty(2))
    assert found == pytest.approx(expected)


def test_fuzzy_radius_interpolates_its_peaks():
    peaks_m = np.arange(7.0)
    assert [infer_radius_m(v, v, v, peaks_m) for v in (0, 0.25, 0.5, 1)] == [0, 1.5, 3, 6]


def test_mrfo_finds_fitter_heads_than_as_many_random_tries():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        x_m, y_m = rng.uniform(0, 200, (2, 100))
        energies = rng.uniform(0.1, 0.5, 100), np.full(100, 0.5)
        nodes = Nodes((x_m, y_m), np.hypot(x_m - 100, y_m - 100), *energies, 0, np.uint64(seed))
        search = HeadSearch(nodes, kmeans((x_m, y_m), 10)[0], 0.25)

        def naive_fitness(chosen, nodes=nodes):
            xy_m, charge = np.column_stack(nodes.at_m), nodes.energy_j / 0.5
            apart_m = np.linalg.norm(xy_m[:, None] - xy_m, axis=2)
            head = chosen[apart_m[:, chosen].argmin(axis=1)]
            member, largest = head != np.arange(100), np.bincount(head).max()
            length_m = apart_m[np.arange(100), head].sum() + nodes.sink_m[chosen].sum()
            energy = np.mean(1 - (charge * charge[head])[member])
            return (
                length_m / (apart_m.sum() / 2) + energy + largest / 100 + (largest - 1) / 90
            ) / 4

        tries = rng.random((20 * 61, 10))
        assert search.fitness(tries[:3]) == pytest.approx(
            [*map(naive_fitness, search.heads(tries[:3]))]
        )
        assert naive_fitness(search.best_heads(20, 30)) < search.fitness(tries).min()


@pytest.mark.parametrize("scenario", ["field-200", "far-sink"])
def test_planner_nears_the_bound_and_mrfo_beats_leach(scenario):
    options = {"scenario": scenario, "end": "first_death"}
    table = wsn_gym.evaluate(CLUSTER, ["planner"], 8, **options)
    assert 0.95 <= (table.score / bounds(table.seed, **options)).mean() <= 1
    assert means("mrfo,energy_weight=0.95", 3, **options).score > means("leach", 3, **options).score


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scenario": "far-sink", "fusion_ratio": 0.2},
        {"scenario": "three-tier", "range_m": 150},
        {"scenario": "edge-400"},
    ],
    ids=str,
)
def test_no_policy_breaks_its_rule_or_passes_its_bound(options):
    options = options | {"n_nodes": 20, "initial_energy_j": 0.05}
    table = wsn_gym.evaluate(CLUSTER, [*STILL], range(4), **options)
    assert table.groupby("relaying").policy.nunique().to_dict() == {
        "none": 20,
        "forward": 11,
        "fuse": 4,
    }
    for relaying, track in table.groupby("relaying"):
        limits = bounds(range(4), action="tree", relaying=relaying, **options)
        assert (track.score <= limits[track.seed]).all() and track.score.max() > 0
    assert table.last_death.notna().all() and not table.rerouted.any()
    assert not table[table.relaying == "none"].multi_hop_rounds.any()


@pytest.mark.parametrize("layout", [[(5, 5)], [(5, 5)] * 6, [(k, 0) for k in range(6)]])
def test_every_protocol_runs_on_degenerate_layouts(layout):
    table = wsn_gym.evaluate(CLUSTER, PROTOCOLS, 1, layout=layout, initial_energy_j=0.004)
    assert (table.alive == 0).all() and (table.delivered > 0).all()


def test_tuning_follows_the_options_and_avoids_leaderboard_seeds(monkeypatch):
    from wsn_gym.envs.engine.batch import Engine

    used, seed = [], Engine.seed
    monkeypatch.setattr(Engine, "seed", lambda self, s: (used.extend(s), seed(self, s))[1])
    near, far = (
        wsn_gym.make_policy("leach-tuned", gym.make(CLUSTER, scenario=name, n_nodes=99)).p
        for name in ("field-200", "far-sink")
    )
    assert 1 / 8 <= near <= 1 / 5 and 1 / 33 <= far <= 1 / 13
    assert 0 in used and not any(1_000_000 <= s < 2_000_000 for s in used)
