"""Users' own attacks, the levers that they pull, and jamming."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

import wsn_agents
import wsn_gym
from helpers import BOTH_LEAD, CLUSTER_ATTACK, LINE, ROUTING_ATTACK, plan, spent_j, started
from wsn_gym import InputError
from wsn_gym.detectors.data import Data
from wsn_gym.timing.speed import steady_action

SMALL = {"n_nodes": 40, "attack_start": 5, "detectors": []}
LASTING = LINE | {"initial_energy_j": 100}
both = pytest.mark.parametrize("env_id", [CLUSTER_ATTACK, ROUTING_ATTACK])


class Steady(wsn_gym.Attack):
    def __init__(self, **levers):
        self.levers = levers

    def act(self, view):
        return self.levers


def observations(env_id, **options):
    env, _ = started(env_id, **SMALL, **options)
    return np.array([env.step(steady_action(env.engine))[0] for _ in range(40)])


@pytest.mark.parametrize(
    ("env_id", "name", "levers"),
    [
        (CLUSTER_ATTACK, "grayhole", {"drop": 0.5, "lure": 1}),
        (CLUSTER_ATTACK, "flooding", {"flood": 1, "lure": True}),
        (CLUSTER_ATTACK, "scheduling", {"collide": 1, "lure": 1}),
        (ROUTING_ATTACK, "blackhole", {"drop": 1, "rank": 1}),
        (ROUTING_ATTACK, "flooding", {"flood": np.ones((1, 40))}),
        (ROUTING_ATTACK, "version", {"version": 1}),
        (ROUTING_ATTACK, "rank", {"rank": 0.4}),
        (ROUTING_ATTACK, "jamming", {"jam": 1}),
    ],
)
def test_a_built_in_attack_is_its_levers(env_id, name, levers):
    dose = {"attack_intensity": 0.7, "attack_duty": 0.8}
    built_in = observations(env_id, attack=name, **dose)
    assert np.array_equal(built_in, observations(env_id, attack=Steady(**levers), **dose))
    assert not np.array_equal(built_in, observations(env_id, attack="none"))


@both
def test_levers_at_rest_are_honest(env_id):
    resting = observations(env_id, attack=Steady(drop=0), attacker_style="brazen")
    assert np.array_equal(resting, observations(env_id, attack="none"))


@pytest.mark.parametrize(("lure", "parents"), [(0.6, [1, 1]), (0.7, [0, 1]), (0.9, [0, 0])])
def test_a_lure_shortens_the_distance(lure, parents):
    env, _ = started(CLUSTER_ATTACK, attack=Steady(lure=lure), **LASTING)
    env.step(BOTH_LEAD)
    assert plan(env)[0][2:].tolist() == parents


@pytest.mark.parametrize(
    ("levers", "share"),
    [({"drop": 0.2}, 0.2), ({"collide": 0.5}, 0.25), ({"drop": 0.5, "collide": 1}, 0.75)],
)
def test_losses_have_the_chances_of_the_levers(levers, share):
    env, _ = started(CLUSTER_ATTACK, attack=Steady(lure=1, **levers), **LASTING)
    for _ in range(1000):
        env.step(BOTH_LEAD)
    found = env.metrics()
    assert found["dropped_attack"] / 2000 == pytest.approx(share, abs=0.04)
    assert found["dropped_attack"] + found["delivered"] == 3000


def test_a_weak_flood_sends_its_share_of_the_adverts():
    def mean_j(flood):
        env, _ = started(CLUSTER_ATTACK, attack=Steady(flood=flood), **LASTING)
        return np.mean([spent_j(env, BOTH_LEAD)[2] for _ in range(500)])

    assert (mean_j(0.1) - mean_j(0)) / 1e-5 == pytest.approx(2.9, abs=0.2)  # 10 µJ an advert


def test_a_jammer_harms_the_frames_that_it_hears_and_no_quarantine_stops_it():
    def delivered(jammer_m, bars=False, **options):
        """Node 0 sends straight to the sink. The jammer makes no readings."""
        env, _ = started(
            ROUTING_ATTACK,
            action="parents",
            layout=[(10, 0), jammer_m],
            sink=(0, 0),
            retries=0,
            attack="jamming",
            attacker_placement=[1],
            attack_start=0,
            **{"packets_per_s": [5, 0], "n_interferers": 0, "detectors": [], **options},
        )
        for _ in range(200):
            env.step(np.array([2, 0, 0, 2, 0, bars]))
        return env.metrics()["pdr"]

    assert delivered((0, 1)) == delivered((0, 1), bars=True) == 0
    assert delivered((0, 1), attack_intensity=0.3) == pytest.approx(0.7, abs=0.05)
    assert delivered((0, 5000)) > 0.99


def test_it_sees_the_attackers_draws_by_the_seed_and_moves_only_them():
    class Lottery(wsn_gym.Attack):
        def act(self, view):
            self.seen = view.attackers
            return {"drop": np.where(view.attackers, view.uniform(40), np.nan)}

    batch = gym.make_vec(CLUSTER_ATTACK, 3, attack=(attack := Lottery()), **SMALL)
    batch.reset(seed=0)
    together = [batch.step(np.full((3, 80), -0.6))[0][2] for _ in range(30)]
    assert np.array_equal(attack.seen, batch.attackers) and batch.metrics()[2]["dropped_attack"]
    env = gym.make(CLUSTER_ATTACK, attack=Lottery, **SMALL)
    env.reset(seed=2)
    assert np.array_equal(together, [env.step(np.full(80, -0.6))[0] for _ in range(30)])


@pytest.mark.parametrize(
    ("pulls", "message"),
    [
        ({"jam": 1}, "Unknown lever 'jam'"),
        ({"drop": 1.5}, r"drop=1\.5\. A lever runs from 0 to 1"),
        ({"drop": np.nan}, "NaN"),
        ({"drop": np.ones(40)}, r"must be \(1, 40\)"),
        (None, "not a dict of levers"),
    ],
)
def test_bad_levers_are_refused_and_change_nothing(pulls, message):
    env, _ = started(CLUSTER_ATTACK, attack=(attack := Steady(drop=1)), **SMALL)
    attack.levers, before = pulls, env.engine.state.block.copy()
    with pytest.raises(InputError, match=message):
        env.step(np.zeros(80))
    assert np.array_equal(before, env.engine.state.block)


def test_what_cannot_serve_is_refused():
    with pytest.raises(InputError, match=r"subclass of wsn_gym\.Attack"):
        gym.make(ROUTING_ATTACK, attack=lambda view: {})
    with pytest.raises(InputError, match="cannot undo your own attack"):
        started(CLUSTER_ATTACK, attack=Steady(), **SMALL)[0].what_if(np.zeros((2, 80)))
    with pytest.raises(InputError, match="leave out `attack`"):
        wsn_gym.parallel_env(CLUSTER_ATTACK, adversary="levers", attack="flooding", **SMALL)
    with pytest.raises(InputError, match="needs adversary=True"):
        wsn_agents.AttackerEnv(CLUSTER_ATTACK, adversary=False)
    with pytest.raises(InputError, match="True or 'levers'"):
        wsn_gym.parallel_env(CLUSTER_ATTACK, adversary="lever", **SMALL)
    with pytest.raises(AttributeError, match="Unknown array 'attackers'"):
        started(CLUSTER_ATTACK, features={"leak": lambda view: view.attackers}, **SMALL)


def test_commands_take_it_and_data_sets_label_it(cli):
    def run(share, *words):
        source = f"class Thief(Attack):\n  def act(self, view): return dict(drop={share})"
        Path("own.py").write_text(f"from wsn_gym import Attack\n{source}")
        sets = "--set attack=own.py:Thief --set n_nodes=20 --set max_rounds=60 --jobs 1"
        status, _, errors = cli(*words, CLUSTER_ATTACK, "--policy", "leach,p=0.2", *sets.split())
        assert not status, errors

    for share in 0, 1:  # the same folder must not serve the old attack's results
        run(share, "leaderboard", "--seeds", 2, "--set", "detectors=[]", "--out", "board")
        assert pd.read_csv("board/episodes.csv").dropped_attack.all() == share
    run(1, "dataset", "--runs", 2, "--out", "rows.csv")
    rows = pd.read_csv("rows.csv")
    assert set(rows.label.dropna()) == {"normal", "thief"}
    assert set(rows.run_policy) == {"leach,p=0.2"} and "attack=own.py:Thief" in rows.run_options[0]
    assert (rows.query("step == 0").true_energy_j == 0.5).all()
    assert (rows.groupby(["run", "node"]).true_x_m.nunique() == 1).all()
    assert not [n for n in Data.read(Path("rows.csv")).feature_names() if n[:4] in ("run_", "true")]


@both
def test_an_adversary_pulls_each_nodes_levers(env_id):
    class FirstDrops(wsn_gym.Attack):
        def act(self, view):
            return {"drop": view.attackers & (view.attackers.cumsum(axis=1) == 1)}

    env = wsn_gym.parallel_env(env_id, adversary="levers", **SMALL)
    env.reset(seed=0)
    pulls = np.full(env.action_space("attacker").shape, -1.0)
    pulls[0] = 1
    for expected in observations(env_id, attack=FirstDrops()):
        seen = env.step(env.split(steady_action(env.engine)) | {"attacker": pulls})[0]["attacker"]
        assert np.array_equal(seen, expected.reshape(40, -1)[env.attackers].ravel())
    alone = wsn_agents.AttackerEnv(env_id, "oracle,base=random", "levers", **SMALL)
    assert alone.reset(seed=0)[0] in alone.observation_space and alone.action_space.contains(
        pulls.astype("f4")
    )
