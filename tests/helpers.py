import subprocess
import sys

import gymnasium as gym
import numpy as np

import wsn_gym  # noqa: F401

CLUSTER, ROUTING = "WSNCluster-v0", "WSNRouting-v0"
CLUSTER_ATTACK, ROUTING_ATTACK = "WSNClusterAttack-v0", "WSNRoutingAttack-v0"
TWO_SLOPE = {"free_space_j_per_bit_m2": 10e-12, "multipath_j_per_bit_m4": 1.3e-15}


def started(env_id=CLUSTER, seed=0, **options):
    env = gym.make(env_id, **options)
    return env, env.reset(seed=seed)[0]


def heads(n_nodes, *chosen):
    action = np.full(n_nodes, -1, np.float32)
    action[list(chosen)] = 1
    return action


def tree(parents, head=()):
    return np.column_stack([parents, np.isin(np.arange(len(parents)), head)]).ravel()


def spent_j(env, action):
    before_j = env.energy_j
    env.step(action)
    return before_j - env.energy_j


def plan(env):
    """The last round's parents and heads."""
    net = env.engine.state[0]
    return net.parent.astype(int), net.head.copy()


def run_python(code, **kwargs):
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, **kwargs)
    assert done.returncode == 0, done.stderr
    return done


# Small networks in which nodes die within a few steps.
_BRIEF_CLUSTER = {"n_nodes": 12, "initial_energy_j": 0.02, "end": "last_death"}
_BRIEF_ROUTING = {"n_nodes": 12, "initial_energy_j": 0.015, "duration_s": 18}
_SOON = {"detectors": [], "attack_start": 1, "attacker_share": 0.4}
SHORT_LIVED = {
    CLUSTER: _BRIEF_CLUSTER,
    ROUTING: _BRIEF_ROUTING,
    CLUSTER_ATTACK: _BRIEF_CLUSTER | _SOON,
    ROUTING_ATTACK: _BRIEF_ROUTING | _SOON,
}
