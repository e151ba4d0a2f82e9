"""The attack that learns, and the shipped one."""

import json
from pathlib import Path

import numpy as np
import pytest

import wsn_gym
from helpers import CLUSTER, CLUSTER_ATTACK, ROUTING_ATTACK, started
from wsn_agents import LearnedAttack, train_attack
from wsn_gym import InputError

SMALL = {"n_nodes": 20, "initial_energy_j": 0.05, "attack_start": 0, "attacker_share": 0.2}


def mean_score(policy, attack, **options):
    options |= {"attack": attack, "end": "first_death", "detectors": []}
    return wsn_gym.evaluate(CLUSTER_ATTACK, [policy], 12, **options).score.mean()


def test_training_adds_to_the_harm_and_the_file_plays_the_same(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def trained(updates):
        return train_attack(CLUSTER_ATTACK, ["leach,p=0.2"], f"{updates}.json", updates, **SMALL)

    early, late = (mean_score("leach,p=0.2", trained(n), **SMALL) for n in (1, 25))
    assert late < 0.95 * early
    assert mean_score("leach,p=0.2", LearnedAttack("25.json"), **SMALL) == late

    with pytest.raises(InputError, match=r"25\.json exists"):
        trained(25)
    with pytest.raises(InputError, match="another environment"):
        env, _ = started(ROUTING_ATTACK, attack=LearnedAttack("1.json"), n_nodes=5, detectors=[])
        env.step(np.zeros(15))
    Path("new.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="newer"):
        LearnedAttack("new.json")


@pytest.mark.parametrize(
    ("env_id", "defences", "options", "message"),
    [
        (CLUSTER, ["leach"], {}, "has no attackers"),
        (CLUSTER_ATTACK, "watchdog", {}, "must be a list"),
        (CLUSTER_ATTACK, ["leach"], {"attack": "mixed"}, "leave out `attack`"),
    ],
)
def test_bad_training_is_refused(env_id, defences, options, message):
    with pytest.raises(InputError, match=message):
        train_attack(env_id, defences, "attack.json", **options)


def test_the_shipped_attack_does_more_harm_than_any_built_in_one():
    base = "rpl-tuned,margin_db=7.5,power_dbm=0,trickle_doublings=2,break_after_losses=1"

    def delivered(attack):
        guard = f"ids-guard,threshold=0.9,base='{base}'"
        return wsn_gym.evaluate(
            ROUTING_ATTACK, [guard], 2, attack=attack, duration_s=120
        ).score.mean()

    assert delivered(LearnedAttack()) < min(delivered("mixed"), delivered("jamming"))
