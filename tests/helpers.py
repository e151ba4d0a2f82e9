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


def write_trace(path, links, n_nodes):
    """A k7 trace of steady links, {(src, dst): (rssi_dbm, pdr)}, in which node 0 is the sink."""
    rows = [
        f"2020-01-01 00:00:00,{a},{b},11,{dbm},{pdr},100" for (a, b), (dbm, pdr) in links.items()
    ]
    header = [f'{{"node_count": {n_nodes}}}', "datetime,src,dst,channel,mean_rssi,pdr,tx_count"]
    path.write_text("\n".join(header + rows) + "\n")
    return str(path)


def run_constant(env_id, value=0.0, seed=0, **options):
    """The metrics of an episode under one action."""
    env, _ = started(env_id, seed, **options)
    action = np.full(env.action_space.shape, value, np.float32)
    while not (info := env.step(action)[4]):
        pass
    return info["metrics"]


# The attacker and node 1 lead. Nodes 2 and 3 are 1.5 and 1.73 times as far from it as from node 1.
LINE = {
    "layout": [(0, 0), (30, 0), (18, 0), (19, 0)],
    "sink": (0, 50),
    "attacker_placement": [0],
    "attack_start": 0,
    "link_loss": 0,
    "shadowing_db": 0,
    "miss_rate": 0,
    "detectors": [],
}
BOTH_LEAD = np.array([1, -1, 1, -1, -1, -1, -1, -1], np.float32)
