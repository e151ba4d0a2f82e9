"""Prints what some episodes gave, for `test_portability` to compare between processes."""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

import gymnasium as gym
import numpy as np

import wsn_gym
from wsn_gym.envs.registry import load_task
from wsn_gym.policies.registry import PolicySpec, policy_classes
from wsn_gym.policies.tuning import untuned

sys.path.append(str(Path(__file__).parents[1]))
from helpers import CLUSTER, ROUTING, SHORT_LIVED, write_trace

SEED = 1_000_005
ALL_AT_ONCE = {"speed_m_per_step": (1, 3), "harvest_j_per_step": 1e-4, "layout": "clustered"}
WORLDS = {
    "WSNCluster": [
        {"initial_energy_j": 0.1},
        {"scenario": "three-tier", "n_nodes": 150, "max_rounds": 25, **ALL_AT_ONCE},
        {"scenario": "edge-400", "n_nodes": 600, "range_m": 150, "max_rounds": 4},
        {"layout": "star", "n_nodes": 36, "fusion_ratio": 0.1, "max_rounds": 25},
    ],
    "WSNRouting": [
        {"duration_s": 100},
        {"n_nodes": 150, "duration_s": 45, "path_loss_exponent": 2.9, **ALL_AT_ONCE},
    ],
}


def digest(env_id, spec, options):
    """Of every observation, action and reward, to the last bit."""
    policy_spec = PolicySpec.of(spec)
    env = gym.make(env_id, **{"detectors": []} | options | policy_spec.needs(env_id))
    found, (obs, info) = hashlib.sha256(), env.reset(seed=SEED)
    with untuned():
        policy = policy_spec.build(env, SEED)
    while not info:
        action = policy.predict(obs)[0]
        obs, reward, *_, info = env.step(action)
        found.update(b"".join(np.add(part, 0.0).tobytes() for part in (obs, action, reward)))
    return found.hexdigest(), info["metrics"]


def policies(family):
    base, attacked, found = f"{family}-v0", f"{family}Attack-v0", {}
    for env_id in base, attacked:
        for name, cls in policy_classes(env_id).items():
            runs_torch = "learned" in cls.tags and name != "q-clustering"
            if not runs_torch and (env_id == base or name == "random" or base not in cls.envs):
                for k, options in enumerate(WORLDS[family]):
                    options = options | (
                        {"sink_speed_m_per_step": 7} if name[:5] == "sink-" else {}
                    )
                    found[f"{env_id} {name} {k}"] = digest(env_id, name, options)
        for action in load_task(env_id).actions:
            options = WORLDS[family][0] | {"action": action}
            found[f"{env_id} random {action}"] = digest(env_id, "random", options)
    if base == CLUSTER:
        table = wsn_gym.evaluate(base, ["leach-c,p=0.2", "heed"], [SEED], end="first_death")
    else:
        table = wsn_gym.evaluate(base, ["aodv,margin_db=6"], 10, duration_s=300)
        ring = {(a, (a + d) % 8): (-60 - 9 * abs(d), 0.9) for a in range(8) for d in (-2, -1, 1, 2)}
        with tempfile.TemporaryDirectory() as folder:
            links = write_trace(Path(folder) / "ring.k7", ring, 8)
            found["trace"] = digest(ROUTING, "geographic", {"links": links, "duration_s": 50})
    return found | {"evaluate": table.drop(columns="decision_us").to_csv()}


def brief():
    np.seterr(over="ignore")  # the hash of the random streams wraps around on purpose
    return {
        f"{env_id} {action}": digest(env_id, "random", options | {"action": action})[1]
        for env_id, options in SHORT_LIVED.items()
        for action in load_task(env_id).actions
    }


if __name__ == "__main__":
    print(json.dumps({"policies": policies, "brief": brief}[sys.argv[1]](*sys.argv[2:])))
