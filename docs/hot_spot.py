"""Where the first nodes die on `edge-400`: `python docs/hot_spot.py` prints the manual's table."""

from typing import Any

import gymnasium as gym
import numpy as np

import wsn_gym
from wsn_gym.constants import FIRST_LEADERBOARD_SEED

_ENV, _N_SEEDS, _N_DEAD = "WSNCluster-v0", 30, 5
_POLICIES = "leach-multihop", "eeuc,c=0", "eeuc", "ttdfp,power=0", "ttdfp"


def _row(name: str) -> str:
    needs = wsn_gym.policy_needs(name, _ENV)
    env: Any = gym.make(_ENV, scenario="edge-400", end="last_death", **needs)
    scores, distances_m, near = [], [], []
    for seed in range(FIRST_LEADERBOARD_SEED, FIRST_LEADERBOARD_SEED + _N_SEEDS):
        obs, policy, dead = env.reset(seed=seed)[0], wsn_gym.make_policy(name, env, seed), {}
        while len(dead) < _N_DEAD:
            obs = env.step(policy.predict(obs)[0])[0]
            dead |= dict.fromkeys(np.flatnonzero(env.energy_j == 0))
        sink_m = np.linalg.norm(env.positions - env.sink, axis=1)
        first_m = sink_m[[*dead][:_N_DEAD]]
        scores.append(env.metrics()["score"])
        distances_m += [*first_m]
        near += [*(first_m < np.quantile(sink_m, 0.25))]
    score, median_m = np.mean(scores), np.median(distances_m)
    return f"| `{name}` | {score:.0f} | {median_m:.0f} m | {np.mean(near):.0%} |"


if __name__ == "__main__":
    print("\n".join(map(_row, _POLICIES)))
