"""An attack that reads its own record, and learned by evolution strategies how far it can go."""

import json
import os
from collections.abc import Mapping, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

import wsn_gym
from wsn_agents.attacker import options_against
from wsn_agents.from_reward.es import pair_gains
from wsn_agents.shipped import WEIGHTS_FOLDER
from wsn_gym import InputError
from wsn_gym.commands import late_progress, whole_number
from wsn_gym.compiling import Array
from wsn_gym.storage import check_version, reading, replacing
from wsn_gym.tasks import load_task

FORMAT_VERSION = 1
_READ = ("total_*", "shortfall", "quarantined")  # of a node's record
_N_PAIRS, _SPREAD, _LEARNING_RATE, _FIRST_PULL = 8, 0.1, 0.08, 0.2


class _LinearAttack(wsn_gym.Attack):
    """Each lever is a weighted sum of a node's own squashed record, cut to between 0 and 1."""

    name = "learned"

    def __init__(self, inputs: Sequence[str], levers: Sequence[str], weights: Array) -> None:
        """`weights` is (1 + inputs, levers), or has one such matrix for each network."""
        self.inputs, self.levers, self.weights = inputs, levers, weights

    def act(self, view: Any) -> Mapping[str, Array]:
        record = np.stack([view.record[name] for name in self.inputs], axis=2, dtype=float)
        squashed = record / (np.abs(record) + 3)
        pulls = (self.weights[..., :1, :] + squashed @ self.weights[..., 1:, :]).clip(0, 1)
        # Rounded, because the last bits of a product depend on the size of the batch.
        return dict(zip(self.levers, np.moveaxis(pulls.round(3), 2, 0), strict=True))


class LearnedAttack(wsn_gym.Attack):
    """An attack that was trained against defences. Give it as `attack=`.

    Args:
        path: A file that `train_attack` wrote. By default it is the shipped one of the
            environment at hand, which was trained against `watchdog` and `ids-guard`.

    Example:
        >>> env = gym.make("WSNClusterAttack-v0", attack=LearnedAttack(), detectors=[])
    """

    name = "learned"

    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        paths = [Path(path)] if path else sorted(WEIGHTS_FOLDER.glob("*/attack.json"))
        self._attacks = [*map(_load, paths)]

    def act(self, view: Any) -> Mapping[str, Array]:
        for attack in self._attacks:
            if attack.levers == [*view.config.levers]:
                return attack.act(view)
        raise InputError("This attack was trained in another environment, with other levers.")


def _load(path: Path) -> _LinearAttack:
    with reading(path):
        stored = json.loads(path.read_bytes())
        check_version(path, stored["format_version"], FORMAT_VERSION)
        shape = 1 + len(stored["inputs"]), len(stored["levers"])
        weights = np.array(stored["weights"], float).reshape(shape)
        return _LinearAttack(stored["inputs"], stored["levers"], weights)


def train_attack(
    env_id: str,
    defences: Sequence[str],
    out: str | os.PathLike[str],
    updates: int = 100,
    seed: int = 0,
    **options: Any,
) -> LearnedAttack:
    """Train an attack to lower the score of some defences, which it meets in turn.

    Args:
        env_id: An attack environment's id.
        defences: The policies that it plays against, as `make_policy` takes them.
        out: A JSON file that does not exist yet.
        updates: How long to train. Each update plays 16 episodes.
        seed: The training seed.
        **options: Options of the environment.

    Returns:
        The attack. `LearnedAttack(out)` loads it again.

    Example:
        >>> small = {"n_nodes": 10, "initial_energy_j": 0.02}
        >>> train_attack("WSNClusterAttack-v0", ["leach"], "attack.json", updates=2, **small)
        learned
    """
    task, out = load_task(env_id), Path(out)
    if "record" not in task.exposed:
        raise InputError(f"{task.id} has no attackers. Name an attack environment.")
    if isinstance(defences, str) or not defences:
        raise InputError('defences must be a list of policies, such as ["watchdog"].')
    if "attack" in options:
        raise InputError("train_attack makes its own attack, so leave out `attack`.")
    if out.exists():
        raise InputError(f"{out} exists. Remove it, or name another file.")
    updates, rng = (
        whole_number("updates", updates, 1),
        np.random.default_rng(whole_number("seed", seed, 0)),
    )
    out.parent.mkdir(parents=True, exist_ok=True)

    players = _LinearAttack([], [*task.config.levers], np.empty(0))
    quickest: dict[str, Any] = {k: v for k, v in task.tuning_goals[0][1].items() if k == "end"}
    quickest["detectors"] = []  # unless the defence needs one
    games = []
    for defence in defences:
        own = quickest | options_against(defence, env_id, options)
        envs: Any = gym.make_vec(env_id, 2 * _N_PAIRS, attack=players, **own)
        games.append((envs, wsn_gym.make_policy(defence, envs, seed)))
    names = *envs.single_observation_space.feature_names, *task.telemetry
    players.inputs = [name for name in names if any(fnmatch(name, p) for p in _READ)]
    weights = np.zeros((1 + len(players.inputs), len(players.levers)))
    weights[0] = _FIRST_PULL

    with late_progress() as report:
        for update in range(updates):
            noise = rng.standard_normal((_N_PAIRS, *weights.shape))
            players.weights = weights + _SPREAD * np.concatenate([noise, -noise])
            # Above every seed of tuning, of validation and of the leaderboard.
            seeds = rng.integers(2**40, 2**41, _N_PAIRS).tolist() * 2
            harm = -_scores(*games[update % len(games)], seeds)
            rate = _LEARNING_RATE * (1 - update / updates)
            weights += rate * np.tensordot(pair_gains(harm), noise, 1) / _N_PAIRS
            report(update + 1, updates, "Updates")

    stored = {"format_version": FORMAT_VERSION, "env": task.id, "defences": defences}
    stored |= {"updates": updates, "seed": seed, "options": options}
    stored |= {
        "inputs": players.inputs,
        "levers": players.levers,
        "weights": weights.round(4).tolist(),
    }
    with replacing(out) as partial:
        partial.write_text(json.dumps(stored, indent=1, default=repr) + "\n", "utf-8")
    return LearnedAttack(out)


def _scores(envs: Any, defence: Any, seeds: list[int]) -> Array:
    """The score of each network's first episode."""
    defence.reseed(seeds)
    obs, memory, scores = envs.reset(seed=seeds)[0], None, np.full(len(seeds), np.nan)
    while np.isnan(scores).any():
        actions, memory = defence.predict(obs, memory)
        obs, _, terminated, truncated, info = envs.step(actions)
        if (ended := (terminated | truncated) & np.isnan(scores)).any():
            scores[ended] = info["metrics"]["score"][ended]
    return scores
