"""Pre-training a NodePolicy on exact gradients, before any reward.

It learns from a `teacher`'s actions or, with none, from the expected cost of a round. Under attack
its quarantine learns from simulated ground truth: which attackers have acted.
"""

import math
from typing import Any

import gymnasium as gym
import torch
from torch import Tensor

import wsn_gym
from wsn_agents.learning.expected_cost import priced_cost
from wsn_agents.learning.loop import Advance, Stage
from wsn_agents.learning.recipe import Recipe
from wsn_agents.networks import MAX_PAIRED_NODES
from wsn_gym import InputError


class Pretrainer:
    """The policy plays the networks it learns from.

    Each entry of the recipe's `mixture` changes the options of one batch of networks, and updates
    take the batches in turn. Smaller batteries give shorter episodes, and so more layouts.
    """

    def __init__(self, policy: Any, recipe: Recipe) -> None:
        self._policy, self._settings, self._seed = policy, recipe.hyper["pretrain"], recipe.seed
        config, settings = recipe.config(), self._settings
        closed_form = config.action == "heads" and config.n_nodes <= MAX_PAIRED_NODES
        closed_form &= len(config.site.sinks_m) == 1
        if config.steers or not (policy.squash_mean and (settings["teacher"] or closed_form)):
            raise InputError(
                "Pre-training needs policy.squash_mean=true, and a teacher or else action=heads "
                f"with at most {MAX_PAIRED_NODES} nodes and one fixed sink. "
                "Turn it off with --hp pretrain.updates=0."
            )
        self._batches = [
            gym.make_vec(recipe.env_id, settings["n_envs"], **recipe.mixed(changes))
            for changes in settings["mixture"]
        ]
        teacher = settings["teacher"]
        self._teachers = [wsn_gym.make_policy(teacher, b, 0) for b in self._batches if teacher]
        self._optimiser = torch.optim.AdamW(policy.parameters(), weight_decay=0.01, fused=True)
        self._updates, self._steps_per_update = 0, settings["n_envs"] * settings["hold_steps"]
        self._start_episodes()

    def _start_episodes(self) -> None:
        first = 2**60 + self._seed * 2**40 + self._updates * 2**16
        self._seen = [b.reset(seed=first + k * b.num_envs)[0] for k, b in enumerate(self._batches)]

    def stage(self) -> Stage:
        return Stage(
            "pre-training", self._settings["updates"] * self._steps_per_update, self._learn
        )

    def _learn(self, steps: int, advance: Advance) -> None:
        torch.set_flush_denormal(True)  # long products of small chances are slow otherwise
        for done in range(0, steps, self._steps_per_update):
            self.update()
            advance(done)
        torch.set_flush_denormal(False)

    def update(self) -> float:
        """One step of each network in the next batch, and of the optimiser. Returns the loss."""
        policy, settings, k = self._policy, self._settings, self._updates % len(self._batches)
        progress = min(self._updates / settings["updates"], 1)
        actions = policy.get_distribution(
            torch.as_tensor(self._seen[k], device=policy.device)
        ).mode()
        loss = self._loss(k, actions, progress)
        self._optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 0.5)
        warmed_then_cooled = min(0.04 + 10 * progress, (1 + math.cos(math.pi * progress)) / 2)
        self._optimiser.param_groups[0]["lr"] = settings["learning_rate"] * warmed_then_cooled
        self._optimiser.step()
        for _ in range(settings["hold_steps"]):  # the next state is then less like this one
            self._seen[k] = self._batches[k].step(actions.detach().cpu().numpy())[0]
        self._updates += 1
        return float(loss.item())

    def _loss(self, k: int, actions: Tensor, progress: float) -> Tensor:
        batch: Any = self._batches[k]
        settings, n_shared = self._settings, len(batch.engine.mode.shared)
        chances = ((actions + 1) / 2).clamp(1e-6, 1 - 1e-6)
        by_node, free = chances[:, n_shared:].unflatten(1, (batch.config.n_nodes, -1)), 1.0
        loss, taught = actions.new_zeros(()), torch.ones_like(actions, dtype=torch.bool)
        if batch.engine.task.base_id:
            quarantining = by_node[..., -1]
            guilty = actions.new_tensor(batch.engine.state.first_acted > 0)
            weights = 1 + (settings["miss_weight"] - 1) * guilty
            loss = loss + 3 * torch.nn.functional.binary_cross_entropy(
                quarantining, guilty, weights
            )
            free, width = (quarantining < 0.5).float(), by_node.shape[-1]
            taught[:, n_shared + width - 1 :: width] = False
        if self._teachers:
            wanted = actions.new_tensor(self._teachers[k].predict(self._seen[k])[0])
            return loss + 10 * (actions - wanted)[taught].square().mean()
        # Early on, a bonus for doubt keeps chances off 0 and 1, where gradients vanish.
        leads = by_node[..., 0]
        doubt = -(leads * leads.log() + (1 - leads) * (-leads).log1p()).mean()
        bonus = settings["entropy"] * max(0, 1 - 2 * progress) * doubt
        return loss + priced_cost(batch, leads * free).log().mean() - bonus

    def snapshot(self) -> dict[str, Any]:
        return {"optimiser": self._optimiser.state_dict(), "updates": self._updates}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._optimiser.load_state_dict(snapshot["optimiser"])
        self._updates = snapshot["updates"]
        self._start_episodes()
