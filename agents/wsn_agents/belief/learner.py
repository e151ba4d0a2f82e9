"""Training the deep belief network: contrastive divergence, then labels, then reward."""

from functools import cached_property, partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from wsn_agents.belief.hops import Hops
from wsn_agents.belief.network import BeliefNetwork
from wsn_agents.learning.loop import Advance, Stage
from wsn_agents.learning.recipe import Recipe
from wsn_gym.compiling import Array

_BATCH, _MOST_SENDERS = 256, 30


class Learner:
    """Labels are the logarithms of least path costs. In the first two stages a step is a batch."""

    def __init__(self, recipe: Recipe, log_folder: Path) -> None:
        self._recipe, self._hyper = recipe, recipe.hyper
        self._envs: list[Any] = [
            gym.make(recipe.env_id, **changes | recipe.options())
            for changes in self._hyper["mixture"]
        ]
        self.policy: Any = BeliefNetwork(self._envs[0].observation_space)
        self.policy_kwargs: dict[str, Any] = {}
        router = self._router(self._envs[0], None)
        self.policy_spec = partial(router.__class__, **router.params)
        self._rng, self._fitted = np.random.default_rng(recipe.seed), 0
        self._optimiser = torch.optim.Adam(self.policy.parameters())

    def _router(self, env: Any, chooser: Any) -> Any:
        return self.policy.as_router(
            env, self._recipe.seed, chooser=chooser, **self._hyper["router"]
        )

    def stages(self) -> list[Stage]:
        steps = self._hyper["steps"]
        stages = [
            Stage("contrastive divergence", steps["contrastive"], self._contrast),
            Stage("supervised", steps["supervised"], self._fit),
            Stage("reward", steps["reward"], self._reinforce),
        ]
        return [stage for stage in stages if stage.steps]

    def _play(self, env: Any, chooser: Any, steps: int) -> Any:
        """Yields the router after each step of short episodes."""
        router, obs = self._router(env, chooser), None
        for step in range(steps):
            if obs is None or step % self._hyper["episode_steps"] == 0:
                obs = env.reset(seed=2**50 + int(self._rng.integers(2**40)))[0]
            obs, _, terminated, truncated, _ = env.step(router.predict(obs)[0])
            if terminated or truncated:
                obs = None
            else:
                yield router

    @cached_property
    def examples(self) -> tuple[torch.Tensor, torch.Tensor]:
        """Candidates met while following the least-cost paths, and their labels."""
        inputs, labels = [], []

        def teach(hops: Hops, costs: Array) -> Array:
            least = hops.least_costs()
            kept = np.isfinite(least) & (
                self._rng.random((len(least), 1)) < _MOST_SENDERS / len(least)
            )
            inputs.append(hops.inputs[kept])
            labels.append(np.log(least[kept]))
            return least.argmin(axis=1)

        for env in self._envs:
            list(self._play(env, teach, self._hyper["example_steps"]))
        x, y = (
            torch.tensor(np.concatenate(part), dtype=torch.float32) for part in (inputs, labels)
        )
        return x, y

    def _batch(self) -> tuple[torch.Tensor, torch.Tensor]:
        rows = torch.randint(len(self.examples[0]), (_BATCH,))
        return self.examples[0][rows], self.examples[1][rows]

    def _contrast(self, steps: int, advance: Advance) -> None:
        for step in range(steps):
            data = self.policy.encode(self._batch()[0])
            for rbm in self.policy.rbms:
                rbm.contrast(data, self._hyper["rates"]["contrastive"])
                data = rbm(data).detach()
            advance(step)

    def _descend(self, loss: torch.Tensor, rate: float) -> None:
        self._optimiser.param_groups[0]["lr"] = rate
        self._optimiser.zero_grad()
        loss.backward()
        self._optimiser.step()

    def _fit(self, steps: int, advance: Advance) -> None:
        for step in range(steps):
            x, y = self._batch()
            left = 1 - self._fitted / self._hyper["steps"]["supervised"]
            self._descend(
                (self.policy(x) - y).square().mean(), left * self._hyper["rates"]["supervised"]
            )
            self._fitted += 1
            advance(step)

    def _reinforce(self, steps: int, advance: Advance) -> None:
        """REINFORCE. A sender earns its own reward and that of the relay it drew."""
        env = self._envs[int(self._rng.integers(len(self._envs)))]
        temperature = self._hyper["temperature"]
        drawn: list[Any] = []

        def explore(hops: Hops, costs: Array) -> Array:
            picked = (costs / temperature - self._rng.gumbel(size=costs.shape)).argmin(axis=1)
            drawn[:] = [hops, picked]
            return picked

        for step, router in enumerate(self._play(env, explore, steps)):
            hops, picked = drawn
            if len(rows := np.flatnonzero(hops.allowed.sum(axis=1) > 1)) < 2:
                continue
            own = env.engine.task.own_rewards(env.engine.state[0])[router.senders]
            earned = (own + np.append(own, own.mean())[hops.target[np.arange(len(own)), picked]])[
                rows
            ]
            logits = (
                -self.policy(torch.tensor(hops.inputs[rows], dtype=torch.float32)) / temperature
            )
            chances = logits.masked_fill(torch.from_numpy(~hops.allowed[rows]), -1e9).log_softmax(
                -1
            )
            advantage = torch.tensor((earned - earned.mean()) / (earned.std() + 1e-6))
            self._descend(
                -(advantage * chances[range(len(rows)), picked[rows]]).mean(),
                self._hyper["rates"]["reward"],
            )
            advance(step)

    def snapshot(self) -> dict[str, Any]:
        return {
            "network": self.policy.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "fitted": self._fitted,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.policy.load_state_dict(snapshot["network"])
        self._optimiser.load_state_dict(snapshot["optimiser"])
        self._fitted = snapshot["fitted"]
