"""`what_if` against stepping copies."""

import copy

import gymnasium as gym
import numpy as np
import pytest

from helpers import CLUSTER, SHORT_LIVED, heads, started
from wsn_gym import InputError
from wsn_gym.tasks import load_task


def by_copies(env, actions, steps):
    totals = np.zeros(len(actions))
    for k, action in enumerate(actions):
        twin = copy.deepcopy(env)
        for _ in range(steps):
            _, reward, *_, info = twin.step(action)
            totals[k] += reward
            if info:
                break
    return totals.tolist()


def own_reward(before, after):
    return (after.energy_j - before.energy_j).min(axis=1) + after.step


BUSY = {"control_bits": 200, "reward": "survival", "harvest_j_per_step": 2e-4, "range_m": 120}
CASES = [
    *((env_id, {"action": a}) for env_id in SHORT_LIVED for a in load_task(env_id).actions),
    *((CLUSTER, BUSY | {"action": a}) for a in load_task(CLUSTER).actions),
    *((env_id, {"reward": own_reward}) for env_id in SHORT_LIVED),
    (CLUSTER, {"end": "first_death", "n_nodes": 200}),
    (CLUSTER, {"speed_m_per_step": 9, "sink_speed_m_per_step": 9}),
]


@pytest.mark.parametrize(("env_id", "options"), CASES)
def test_it_equals_stepping_copies_and_changes_nothing(env_id, options):
    env, _ = started(env_id, **SHORT_LIVED[env_id] | options)
    env.action_space.seed(0)
    for steps in 1, 3, 30:
        actions, before = (
            [env.action_space.sample() for _ in range(4)],
            env.engine.state.block.copy(),
        )
        assert env.what_if(actions, steps).tolist() == by_copies(env, actions, steps)
        assert (env.engine.state.block == before).all()
        if env.step(actions[0])[4]:
            assert not env.what_if(actions).any()
            env.reset()


def test_a_batch_has_a_leading_axis():
    batch = gym.make_vec(CLUSTER, 3, n_nodes=20)
    batch.reset(seed=5)
    actions = np.random.default_rng(0).uniform(-1, 0, (3, 7, 20))
    alone = [started(seed=5 + e, n_nodes=20)[0].what_if(actions[e], 2) for e in range(3)]
    assert (batch.what_if(actions, 2) == alone).all()


@pytest.mark.parametrize(
    ("actions", "steps", "cause"),
    [
        (np.zeros(3), 1, r"must have \(K, 3\)"),
        (np.zeros((5, 4)), 1, r"must have shape \(5, 3\)"),
        (np.zeros((0, 3)), 1, "1 to 100,000 candidates"),
        (np.broadcast_to(0.0, (10**9, 3)), 1, "1 to 100,000 candidates"),
        (np.full((2, 3), np.nan), 1, "NaN"),
        (np.zeros((2, 3)), 0, "steps must be"),
    ],
)
def test_bad_candidates_are_refused(actions, steps, cause):
    with pytest.raises(InputError, match=cause):
        started(n_nodes=3)[0].what_if(actions, steps)


def test_events_are_refused():
    with pytest.raises(InputError, match="events"):
        started(n_nodes=3, events=lambda world: None)[0].what_if(np.zeros((2, 3)))


def test_the_survival_reward_by_hand():
    """Both nodes lie on the sink and pay 0.2 mJ a round, which is also the typical round."""
    batteries = {"initial_energy_j": [1e-4, 5e-4], "end": "last_death", "reward": "survival"}
    env, _ = started(layout=[(0, 0), (0, 0)], **batteries)
    soft_min = ((0.5**-10 + 2.5**-10) / 2) ** -0.1
    rewards = [env.step(heads(2))[1] for _ in range(3)]
    assert rewards == pytest.approx([0.5 - soft_min, 0.5 - 1, 0 - 0.5])


def test_the_thrift_reward_by_hand():
    """Both nodes pay 0.2 mJ, so their energies go from 2 and 6 typical rounds to 1 and 5."""

    def reward(name):
        env, _ = started(layout=[(0, 0), (0, 0)], initial_energy_j=[4e-4, 12e-4], reward=name)
        return env.step(heads(2))[1]

    assert reward("survival") - reward("thrift") == pytest.approx(1.5 * (3 - 5 / 3))
