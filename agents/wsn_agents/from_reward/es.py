"""Evolution strategies (Salimans et al. 2017), for rewards whose harm comes late.

The actor's weights are perturbed in opposite pairs, and both of a pair play a whole episode on the
same seed. The weights then move towards the better of each pair.
"""

import copy
from pathlib import Path

import numpy as np
import torch
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from wsn_agents.from_reward.learner import RewardLearner
from wsn_agents.from_reward.networks import RowNetwork
from wsn_agents.learning.recipe import Recipe
from wsn_gym import InputError
from wsn_gym.compiling import Array


def pair_gains(returns: Array) -> Array:
    """How far each of the first half beat its opposite in the second, on a scale of about 1."""
    gaps = np.subtract(*np.split(returns, 2))
    # A pair with a huge gap, such as one that lost its routes, must not decide alone.
    return np.clip(gaps / (np.abs(gaps).mean() + 1e-30), -2, 2)


class Learner(RewardLearner):
    def __init__(self, recipe: Recipe, log_folder: Path) -> None:
        super().__init__(recipe, log_folder)
        if self.hyper["n_envs"] % 2:
            raise InputError("es plays in pairs, so n_envs must be even.")
        self._weights = list(self.policy.network.parameters())
        if isinstance(self.policy.network, RowNetwork):
            self.policy.network.standardise(self._usual_rows())
        self._players = [copy.deepcopy(self.policy.network) for _ in range(self.hyper["n_envs"])]
        self.optimiser = torch.optim.AdamW(
            self._weights, betas=(0.7, 0.99), weight_decay=self.hyper["weight_decay"]
        )

    @torch.no_grad()
    def update(self, batch: int) -> int:
        centre, n_pairs = parameters_to_vector(self._weights), len(self._players) // 2
        noise = torch.randn(n_pairs, len(centre), device=centre.device)
        offsets = self.hyper["spread"] * torch.cat([noise, -noise])
        for player, offset in zip(self._players, offsets, strict=True):
            vector_to_parameters(centre + offset, player.parameters())

        returns, n_steps = self._play(batch, [self.fresh_seed() + k for k in range(n_pairs)] * 2)
        gradient = -(noise.new_tensor(pair_gains(returns)) @ noise) / n_pairs
        parts = gradient.split([weights.numel() for weights in self._weights])
        for weights, part in zip(self._weights, parts, strict=True):
            weights.grad = part.view_as(weights)
        self.descend()
        return n_steps

    def _play(self, batch: int, seeds: list[int]) -> tuple[Array, int]:
        """Each player's return in one episode, and the steps that they played in all."""
        envs, actor = self.batches[batch], self.policy
        obs, returns = envs.reset(seed=seeds)[0], np.zeros(len(seeds))
        playing, n_steps = np.ones(len(seeds), bool), 0
        while playing.any():
            rows = actor.rows(obs)
            outputs = [player(rows[e, None]) for e, player in enumerate(self._players)]
            actions = actor.likeliest(actor.by_entry(rows, torch.cat(outputs)))
            for _ in range(self.hyper["hold_steps"]):
                obs, rewards, terminated, truncated, _ = envs.step(actions)
                returns += rewards * playing
                n_steps += int(playing.sum())
                playing &= ~(terminated | truncated)
        return returns, n_steps

    def _usual_rows(self) -> torch.Tensor:
        """Some of what the untrained actor sees."""
        seen = []
        for envs in self.batches:
            obs = envs.reset(seed=self.fresh_seed())[0]
            for _ in range(30):
                action = self.policy.predict(obs)[0]
                for _ in range(10):
                    obs = envs.step(action)[0]
                seen.append(self.policy.rows(obs.copy()).flatten(0, 1))
        return torch.cat(seen)
