import gymnasium as gym
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

import wsn_gym
from helpers import CLUSTER, started
from wsn_gym import InputError, evaluate, make_policy


class Remembering(wsn_gym.Policy):
    """Has memory and a generator of its own, as users' protocols do."""

    share = 0.1

    def act(self, obs):
        self.calls = getattr(self, "calls", 0) + 1
        return np.where(self.rng.random((len(obs), 100)) < self.share + self.calls / 1e4, 1, -1)


class Foreign:
    def predict(self, obs, state=None, episode_start=None, deterministic=True):
        assert deterministic and episode_start[0] == (state is None)
        return np.full(100, -0.7), "memory"


def results(*args, **options):
    return evaluate(CLUSTER, *args, **options).drop(columns="decision_us")


@pytest.mark.parametrize(
    "policy", ["leach", "random", "heed,radius_m=50", "ttdfp,radius_m=30", Remembering, Foreign()]
)
def test_a_row_does_not_depend_on_the_seeds_beside_it(policy):
    together = results({"p": policy}, [5, 6, 7], initial_energy_j=0.05)
    alone = results({"p": policy}, [6], initial_energy_j=0.05)
    assert_frame_equal(together.iloc[[1]].reset_index(drop=True), alone, check_exact=True)
    assert together.energy_tx_j.nunique() == 3


@pytest.mark.parametrize("policy", ["leach", "heed,radius_m=50", Remembering])
def test_a_row_is_what_a_users_own_loop_gives(policy):
    env, obs = started(seed=1_000_000, end="last_death")
    made, info = make_policy(policy, env, seed=1_000_000), {}
    table = evaluate(CLUSTER, {"by name": policy, "ready made": made}, 2)
    while not info:
        obs, *_, info = env.step(made.predict(obs)[0])
    for row in 0, 2:
        assert table.loc[row, list(info["metrics"])].to_dict() == info["metrics"]


def test_each_policy_gets_the_options_it_needs_and_style_is_shown():
    table = results(["leach", "mte", "geec,radius_m=9"], 1, action="weights", max_rounds=5)
    assert table.policy.tolist() == ["leach", "mte", "geec-style,radius_m=9"]
    assert table.multi_hop_rounds.tolist() == [0, 5, 0]
    assert table.first_death.isna().all()  # never zero


def test_predict_takes_one_observation_or_a_batch():
    env, obs = started()
    policy = make_policy("leach", env)
    assert policy.predict(obs)[0] in env.action_space
    assert policy.predict(np.stack([obs] * 3))[0].shape == (3, 100)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: make_policy("leech", env), "Did you mean 'leach'"),
        (lambda env: make_policy("leach", env, q=1), "parameter of Leach"),
        (lambda env: make_policy("leach", env, p=0), "p=0"),
        (lambda env: make_policy(Remembering, env, shar=0), "Did you mean 'share'"),
        (lambda env: make_policy("pegasis", env), "action='tree'"),
        (lambda env: make_policy("leach", gym.make("CartPole-v1")), "wsn-gym environment"),
        (lambda env: make_policy("leach", env).predict(np.zeros(30)), "shape"),
        (lambda env: evaluate(CLUSTER, [make_policy("leach", env)], field_m=9), "other options"),
        (lambda env: evaluate(CLUSTER, ["leach", "leach"]), "Two policies"),
        (lambda env: evaluate(CLUSTER, [3]), "predict"),
        (lambda env: evaluate(CLUSTER, ["leach"], 0), "seeds"),
        (lambda env: evaluate("WSNClutser-v0", ["leach"]), "Did you mean"),
    ],
)
def test_misuse(call, message):
    with pytest.raises(InputError, match=message):
        call(started()[0])
