from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, ROUTING, ROUTING_ATTACK, heads, spent_j, started
from wsn_gym import InputError
from wsn_gym.detectors.catalogue import KINDS, WEIGHTS_FOLDER
from wsn_gym.detectors.data import Data
from wsn_gym.detectors.scoring import score
from wsn_gym.envs.registry import load_task


class Echo:
    """Returns its window of rounds."""

    name, inputs, window, outputs = "echo", ("round",), 3, ("a", "b", "c")

    def predict(self, windows):
        return windows[..., 0] + 0


def echoed(obs):
    return obs.reshape(-1, 18)[0, -3:].round().tolist()


def test_windows_slide_and_are_cleared_in_every_front_end():
    options = {"detectors": [Echo()], "max_rounds": 4, "n_nodes": 2}
    expected = [[0, 0, 1], [0, 1, 2], [1, 2, 3], [2, 3, 4], [0, 0, 0], [0, 0, 1]]
    env, _ = started(**options)
    assert env.feature_names[-3:] == ("echo:a", "echo:b", "echo:c")
    assert [echoed(env.step(heads(2))[0]) for _ in range(4)] + [echoed(env.reset()[0])] == expected[
        :5
    ]

    batch = gym.make_vec(CLUSTER, 2, **options)
    batch.reset()
    assert [echoed(batch.step(np.zeros((2, 2)))[0]) for _ in range(6)] == expected

    agents = wsn_gym.parallel_env(CLUSTER, **options)
    agents.reset()
    assert [echoed(agents.step(agents.split(heads(2)))[0]["node_1"]) for _ in range(4)] == expected[
        :4
    ]


def test_one_networks_restart_leaves_the_others_windows_alone():
    batch = wsn_gym.make_sb3_vec_env(
        CLUSTER, 2, layout=[(0, 0), (200, 0)], initial_energy_j=0.05, detectors=[Echo()]
    )
    batch.reset()
    while not (found := batch.step(np.array([[1, -1], [-1, -1]])))[2].any():
        pass
    rounds = found[3][0]["metrics"]["steps"]
    assert (
        echoed(found[3][0]["terminal_observation"])
        == echoed(found[0][1])
        == [rounds - 2, rounds - 1, rounds]
    )
    assert echoed(found[0][0]) == [0, 0, 0]
    assert echoed(batch.step(np.full((2, 2), -1))[0][1]) == [rounds - 1, rounds, rounds + 1]


@pytest.mark.parametrize(
    ("env_id", "detectors", "message"),
    [
        (CLUSTER, ["loss"], "reads .*parent_snr_db.* WSNCluster-v0 does not have"),
        (ROUTING_ATTACK, ["leach-ids"], "does not have"),
        (CLUSTER, ["energi"], "Did you mean 'energy'"),
        (CLUSTER, [object()], "lacks name"),
        (CLUSTER, [Echo(), Echo()], "same name"),
    ],
)
def test_a_detector_that_does_not_fit_is_refused_at_once(env_id, detectors, message):
    with pytest.raises(InputError, match=message):
        gym.make(env_id, detectors=detectors)


@pytest.mark.parametrize("env_id", [CLUSTER_ATTACK, ROUTING_ATTACK])
def test_skipping_unchanged_nodes_and_steps_gives_what_scoring_every_node_would(env_id):
    shipped = wsn_gym.load_detector(load_task(env_id).config.from_options({}).detectors[0])
    always = SimpleNamespace(
        **{name: getattr(shipped, name) for name in ("inputs", "window", "outputs", "predict")},
        name="always",
    )
    limit = {"max_rounds" if env_id == CLUSTER_ATTACK else "duration_s": 21}
    options = {"n_nodes": 15, "attack_start": 0, "detectors": [shipped.name, always], **limit}
    batch, n_outputs = gym.make_vec(env_id, 2, **options), len(shipped.outputs)
    policy = wsn_gym.make_policy("random", batch, 0)
    obs, due = batch.reset(seed=0)[0], np.zeros((2, 15, n_outputs))
    for step in range(50):
        rows, fresh = obs.reshape(2, 15, -1), batch.engine.state.step % shipped.stride == 0
        due[fresh] = rows[fresh, :, -n_outputs:]
        assert rows[..., -2 * n_outputs : -n_outputs] == pytest.approx(due, abs=1e-5)
        obs = batch.step(policy.predict(obs)[0])[0]
        if step == 6:  # from here on, the two networks are due in different steps
            obs = batch.reset(options={"reset_mask": np.array([True, False])})[0]
    assert shipped.stride > 1


def test_inference_can_cost_energy():
    env, _ = started(detectors=[Echo()], inference_j=1e-3, layout=[(10, 0)], sink=(0, 0))
    assert spent_j(env, heads(1)) == pytest.approx([1.24e-3])
    assert env.metrics()["energy_inference_j"] == pytest.approx(1e-3)


def test_ids_guard_takes_a_users_detector():
    class West:
        name, inputs, window, outputs = "west", ("x_m",), 1, ("attacker",)

        def predict(self, windows):
            return 1.0 * (windows[:, :, 0] < 50)

    west = West()
    with pytest.raises(InputError, match="detectors="):
        wsn_gym.make_policy("ids-guard", gym.make(CLUSTER_ATTACK), detector=west)
    env, obs = started(CLUSTER_ATTACK, detectors=[west])
    action = wsn_gym.make_policy("ids-guard", env, detector=west, threshold=0.5).predict(obs)[0]
    assert ((action[1::2] > 0) == (env.positions[:, 0] < 50)).all()


@pytest.mark.parametrize(
    ("env_id", "base", "steps"),
    [
        (CLUSTER_ATTACK, "leach,p=0.14", 70),
        (ROUTING_ATTACK, "rpl-tuned,margin_db=7.5,power_dbm=0", 200),
    ],
)
def test_the_shipped_intrusion_detectors_find_attackers(env_id, base, steps):
    batch = gym.make_vec(env_id, 12, n_nodes=50, attacker_share=0.3)
    obs, policy = batch.reset(seed=1_000_000)[0], wsn_gym.make_policy(base, batch, 0)
    for _ in range(steps):
        obs = batch.step(policy.predict(obs)[0])[0]
    suspicion = 1 - policy.columns(obs)[f"{batch.config.detectors[0]}:normal"]
    told = ~batch.attackers | (batch.engine.state.first_acted > 0)
    assert roc_auc_score(batch.attackers[told], suspicion[told]) > 0.9


@pytest.mark.parametrize(
    ("env_id", "name", "metric"), [(CLUSTER, "energy", "spent_rmse_mj"), (ROUTING, "loss", "auc")]
)
def test_the_shipped_forecasters_beat_the_trivial_answers(cli, env_id, name, metric):
    cli("dataset", env_id, "--out", "new.parquet", "--runs", 6, "--seed", 5000, "--jobs", 1)
    found = score(wsn_gym.load_detector(name), Data.read(Path("new.parquet"))).overall[metric]
    assert len(found) == 3 and (found.argmax() if metric == "auc" else found.argmin()) == 0


@pytest.mark.parametrize("name", KINDS)
def test_shipped_detectors_are_small(name):
    assert sum(path.stat().st_size for path in (WEIGHTS_FOLDER / name).iterdir()) < 500_000


def test_a_policy_may_require_one_detector_by_its_bare_name():
    class Reader(wsn_gym.Policy):
        requires = {"detectors": "energy"}  # noqa: RUF012

        def act(self, obs):
            return -self.columns(obs)["energy:energy_j"]

    assert wsn_gym.evaluate(CLUSTER, [Reader], 1, n_nodes=5, max_rounds=2).steps.item() == 2


@pytest.mark.parametrize(("n_envs", "expected"), [(1, 1), (30, 2)])
def test_only_a_large_batch_is_shared_among_torch_threads(n_envs, expected):
    """Both the detector and the agent run here. Torch is left as it was."""
    env, seen, before = gym.make_vec(CLUSTER_ATTACK, n_envs), [], torch.get_num_threads()
    agent = wsn_gym.make_policy("grpo-guard", env)
    watch = torch.nn.modules.module.register_module_forward_pre_hook(
        lambda *_: seen.append(torch.get_num_threads())
    )
    torch.set_num_threads(2)
    try:
        obs, _ = env.reset(seed=0)
        detected = len(seen)
        agent.predict(obs)
        assert (max(seen[:detected]), max(seen[detected:])) == (expected, expected)
        assert torch.get_num_threads() == 2
    finally:
        watch.remove()
        torch.set_num_threads(before)
