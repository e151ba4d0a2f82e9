"""Training with the algorithms of Stable-Baselines3 and sb3-contrib."""

from importlib import import_module
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import ConvertCallback
from stable_baselines3.common.logger import configure

import wsn_gym
from wsn_agents.learning.loop import Advance, Stage
from wsn_agents.learning.recipe import Recipe
from wsn_gym import InputError
from wsn_gym.models import takes_masks


def _find(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    return getattr(import_module(module), attribute) if module else name


class Learner:
    """After an interruption, episodes start afresh and a replay buffer refills."""

    def __init__(self, recipe: Recipe, log_folder: Path) -> None:
        self.recipe, self._log_folder, hyper = recipe, log_folder, recipe.hyper
        self.policy_kwargs = {
            k: _find(v) if k.endswith("_class") else v for k, v in hyper["policy"].items()
        }
        self._learned = 0
        self._rate = hyper["model"]["learning_rate"]
        settings = hyper["model"] | {"learning_rate": self._learning_rate}
        try:
            self.model = _find(hyper["algorithm"])(
                _find(hyper["policy_class"]),
                self.make_env(),
                policy_kwargs=dict(self.policy_kwargs),
                seed=recipe.seed,
                **settings,
            )
        except (TypeError, AssertionError) as error:
            raise InputError(f"Bad hyperparameter: {error}") from None
        self.policy = self.policy_spec = self.make_policy()
        self.policy.trained_with_masks = takes_masks(self.model)

    def make_env(self) -> Any:
        recipe = self.recipe
        return wsn_gym.make_sb3_vec_env(recipe.env_id, recipe.hyper["n_envs"], **recipe.options())

    def make_policy(self) -> Any:
        """What is validated and saved."""
        return self.model.policy

    def _learning_rate(self, progress_left: float) -> float:
        """Stable-Baselines3 measures progress within one call of `learn`; this spans the run."""
        hyper = self.recipe.hyper
        return float(
            self._rate * (1 - hyper["decay"] * min(self._learned / max(hyper["steps"], 1), 1))
        )

    def stages(self) -> list[Stage]:
        return [Stage(self.recipe.algo, self.recipe.hyper["steps"], self._learn)]

    def _learn(self, steps: int, advance: Advance) -> None:
        model, first = self.model, self._learned
        agents = model.n_envs // self.recipe.hyper["n_envs"]  # of its steps to one of a network
        if not model._custom_logger:
            model.set_logger(configure(str(self._log_folder), ["tensorboard"]))

        def on_step(*scopes: Any) -> bool:
            advance(min(model.num_timesteps // agents - first, steps))
            return True

        # Rollouts are whole, so the last stretch may have run into this one.
        wanted = (first + steps) * agents - model.num_timesteps
        model.learn(max(wanted, 0), ConvertCallback(on_step), reset_num_timesteps=False)
        self._learned += steps

    def snapshot(self) -> dict[str, Any]:
        return {
            "model": self.model.get_parameters(),
            "timesteps": self.model.num_timesteps,
            "learned": self._learned,
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self.model.set_parameters(snapshot["model"])
        self.model.num_timesteps, self._learned = snapshot["timesteps"], snapshot["learned"]
        self.model.env.seed(self.recipe.seed + 2**56 + 2**44 * (self._learned % 4093))
