"""Group-relative policy optimisation (Shao et al. 2024), with the simulator as its judge.

In each state the actor samples a group of joint actions, and `what_if` scores them all on the same
random draws. Each is then made likelier by how far it beat the group's mean. There is no critic.
"""

import math
from pathlib import Path
from typing import Any

import torch

from wsn_agents.from_reward.learner import RewardLearner
from wsn_agents.learning.recipe import Recipe
from wsn_gym.commands import whole_number
from wsn_gym.compiling import Array

_USUAL_NODES = 100


class Learner(RewardLearner):
    def __init__(self, recipe: Recipe, log_folder: Path) -> None:
        super().__init__(recipe, log_folder)
        recipe.config().refuse_what_if()
        whole_number("group", self.hyper["group"], 2)
        rates = {"lr": self.hyper["learning_rate"], "weight_decay": self.hyper["weight_decay"]}
        self.optimiser = torch.optim.AdamW(
            self.policy.parameters(), betas=(0.9, 0.99), fused=True, **rates
        )
        self._seen: dict[int, Array] = {}

    def batch_size(self, options: dict[str, Any]) -> int:
        """A large network teaches as much as several small ones, and costs as much."""
        n_nodes = self.recipe.config(options).n_nodes
        return math.ceil(self.hyper["n_envs"] * min(_USUAL_NODES / n_nodes, 1))

    def update(self, batch: int) -> int:
        envs, actor, hyper = self.batches[batch], self.policy, self.hyper
        if batch not in self._seen:
            self._seen[batch] = envs.reset(seed=self.fresh_seed())[0]
        actor.log_spread.fill_(math.log(hyper["spread"] * (0.25 + 0.75 * self.share_left)))
        outputs = actor(self._seen[batch])
        actions, log_p = actor.sample(outputs, hyper["group"])

        rewards = torch.as_tensor(envs.what_if(actions, hyper["horizon"]), device=log_p.device)
        gains = rewards - rewards.mean(1, keepdim=True)
        # One scale serves all states, so that those with much at stake count for more.
        advantages = (gains / (gains.std(1).quantile(0.5) + 1e-30)).clamp(-10, 10).float()
        if hyper["greed"]:  # the actor will play its likeliest action, so the best samples matter
            advantages = (hyper["greed"] * advantages).softmax(1)
            advantages /= advantages.std(1).median() + 1e-6
        advantages -= advantages.mean(1, keepdim=True)
        bonus = hyper["entropy"] * self.share_left**1.5 * actor.entropy(outputs)
        loss = -(advantages * log_p).mean() - bonus + 0.01 * actor.excess(outputs)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(actor.parameters(), 1.0)
        self.descend()

        for _ in range(hyper["hold_steps"]):
            obs = envs.step(actions[:, 0])[0]
        # A network's last few nodes can live very long, and teach little.
        spent = (envs.energy_j > 0).mean(axis=1) < hyper["least_alive"]
        self._seen[batch] = envs.reset(options={"reset_mask": spent})[0] if spent.any() else obs
        return int(hyper["n_envs"])
