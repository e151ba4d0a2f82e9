"""What `grpo` and `es` share: the actor, the networks that it learns on, and the schedule."""

from pathlib import Path
from typing import Any

import gymnasium as gym
import torch

from wsn_agents.folder import OWN_NETWORK
from wsn_agents.from_reward.actor import Actor
from wsn_agents.learning.loop import Advance, Stage
from wsn_agents.learning.recipe import Recipe
from wsn_gym import InputError
from wsn_gym.commands import whole_number


class RewardLearner:
    """A subclass makes `optimiser`, and writes `update`.

    Each entry of the recipe's `mixture` is one batch of networks, and updates take them in turn.
    After an interruption, episodes start afresh.
    """

    optimiser: torch.optim.Optimizer
    _steps_due = 0

    def __init__(self, recipe: Recipe, log_folder: Path) -> None:
        self.recipe, self.hyper, self.steps_done, self.n_updates = recipe, recipe.hyper, 0, 0
        for name in "steps", "n_envs", "hold_steps", "warm_updates":
            whole_number(name, self.hyper[name], 1)
        self.batches = [self._make_batch(recipe.mixed(entry)) for entry in self.hyper["mixture"]]
        own, first = recipe.network(), self.batches[0]
        self.policy_kwargs = (
            {"network": OWN_NETWORK + own.__name__} if own else self.hyper["policy"]
        )
        spaces = first.single_observation_space, first.single_action_space
        try:
            self.policy = Actor(*spaces, **{"network": own} if own else self.policy_kwargs)
        except (TypeError, KeyError) as error:
            raise InputError(
                f"The network cannot be made from {self.policy_kwargs}: {error!r}"
            ) from None
        self.policy_spec = self.policy.to("cuda" if torch.cuda.is_available() else "cpu")

    def _make_batch(self, options: dict[str, Any]) -> Any:
        size = self.batch_size(options)
        return gym.make_vec(self.recipe.env_id, size, autoreset_mode="SameStep", **options)

    def batch_size(self, options: dict[str, Any]) -> int:
        return int(self.hyper["n_envs"])

    @property
    def share_left(self) -> float:
        return max(1 - self.steps_done / self.hyper["steps"], 0.0)

    def fresh_seed(self) -> int:
        """The first of a run of seeds that no other update or training seed uses."""
        return 2**63 + self.recipe.seed * 2**44 + self.n_updates * 2**16 % 2**44

    def update(self, batch: int) -> int:
        """Improve the actor on one of the batches. Returns how many network steps that took."""
        raise NotImplementedError

    def descend(self) -> None:
        """Follow the gradients, at a rate that warms up and then falls to 0."""
        share = min(self.share_left, 0.05 + self.n_updates / self.hyper["warm_updates"], 1)
        self.optimiser.param_groups[0]["lr"] = self.hyper["learning_rate"] * share
        self.optimiser.step()
        self.optimiser.zero_grad()

    def stages(self) -> list[Stage]:
        return [Stage(self.recipe.algo, self.hyper["steps"], self._learn)]

    def _learn(self, steps: int, advance: Advance) -> None:
        first, self._steps_due = self.steps_done, self._steps_due + steps
        while self.steps_done < self._steps_due:
            self.steps_done += self.update(self.n_updates % len(self.batches))
            self.n_updates += 1
            advance(min(self.steps_done - first, steps))

    def snapshot(self) -> dict[str, Any]:
        return {
            "policy": self.policy.state_dict(),
            "optimiser": self.optimiser.state_dict(),
            "counts": [self.steps_done, self._steps_due, self.n_updates],
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.policy.load_state_dict(snapshot["policy"])
        self.optimiser.load_state_dict(snapshot["optimiser"])
        self.steps_done, self._steps_due, self.n_updates = snapshot["counts"]
