"""A Stable-Baselines3 policy with one small network shared by all nodes."""

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space
from stable_baselines3.common.distributions import DiagGaussianDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from wsn_agents.distributions import NodeChoices
from wsn_agents.networks import NodeEncoder, ParentPointer, PooledHead
from wsn_gym import InputError
from wsn_gym.core.rows import Array
from wsn_gym.envs.spaces import NodeBox

# Where an untrained network's outputs start: 15% heads. The rest start at 0.
STARTING_ACTIONS = {"head": -0.7}


class NodePolicy(ActorCriticPolicy):
    """For PPO and A2C, on any wsn-gym environment and action mode, at any number of nodes.

    `policy_kwargs` may set `width` and `depth` of the shared network; `hops`, its rounds of
    messages between neighbours; `squash_mean`, a tanh on the action's mean; and `log_std_init`.
    """

    observation_space: NodeBox

    def __init__(
        self,
        observation_space: Space[Any],
        action_space: Space[Any],
        lr_schedule: Schedule,
        width: int = 32,
        depth: int = 2,
        hops: int = 0,
        squash_mean: bool = False,
        log_std_init: float = -0.7,
        **kwargs: Any,
    ) -> None:
        if not isinstance(observation_space, NodeBox):
            raise InputError(
                "NodePolicy needs a wsn-gym environment's own observation space. "
                "Remove wrappers that replace it, and add columns with features=."
            )
        if kwargs.get("use_sde") or kwargs.get("net_arch"):
            raise InputError("NodePolicy takes width and depth, and neither net_arch nor use_sde.")
        self.width, self.depth, self.hops, self.squash_mean = width, depth, hops, squash_mean
        super().__init__(
            observation_space, action_space, lr_schedule, log_std_init=log_std_init, **kwargs
        )

    def _build(self, lr_schedule: Schedule) -> None:
        space, width = self.observation_space, self.width
        x_column = space.feature_names.index("x_m")
        self.actor = NodeEncoder(len(space.feature_names), width, self.depth, self.hops, x_column)
        self.critic = nn.Sequential(
            NodeEncoder(len(space.feature_names), width, 1), PooledHead(width, 1)
        )
        self.heads = nn.ModuleList(self._make_heads())
        for head in self.heads:
            last = getattr(head, "out", head)
            nn.init.orthogonal_(last.weight, 0.01)
            nn.init.zeros_(last.bias)
        if isinstance(self.action_space, Box):
            start = torch.tensor([STARTING_ACTIONS.get(name, 0.0) for name in space.action_names])
            self.register_buffer("start", start)
            self.log_std = nn.Parameter(torch.full_like(start, self.log_std_init))
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _make_heads(self) -> list[nn.Module]:
        names, actions = self.observation_space.action_names, self.action_space
        if isinstance(actions, MultiDiscrete):
            return [
                ParentPointer(self.width) if name == "parent" else nn.Linear(self.width, int(count))
                for name, count in zip(names, actions.nvec, strict=False)
            ]
        n_outputs = int(actions.n) if isinstance(actions, Discrete) else len(names)
        kind = nn.Linear if self.observation_space.acts_per_node else PooledHead
        return [kind(self.width, n_outputs)]

    def _rows(self, obs: Any) -> Tensor:
        return obs.float().reshape(len(obs), -1, len(self.observation_space.feature_names))

    def get_distribution(self, obs: Any) -> Any:
        rows = self._rows(obs)
        nodes = self.actor(rows)
        if isinstance(self.action_space, Box):
            means = self.heads[0](nodes)
            if self.squash_mean:
                means = torch.tanh(means + self.start.clamp(-0.99, 0.99).atanh())
            else:
                means = means + self.start
            log_std = self.log_std.expand(means.shape[1:]).flatten()
            gaussian = DiagGaussianDistribution(len(log_std))
            return gaussian.proba_distribution(means.flatten(1), log_std)
        if isinstance(self.action_space, Discrete):
            return NodeChoices([self.heads[0](nodes)[:, None]])
        x = self.observation_space.feature_names.index("x_m")
        return NodeChoices(
            [
                head(nodes, rows[..., x : x + 2])
                if isinstance(head, ParentPointer)
                else head(nodes)
                for head in self.heads
            ]
        )

    def predict_values(self, obs: Any) -> Tensor:
        return self.critic(self._rows(obs))

    def forward(self, obs: Tensor, deterministic: bool = False) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs)
        actions = distribution.get_actions(deterministic)
        shaped = actions.reshape(-1, *self.action_space.shape or ())
        return shaped, self.predict_values(obs), distribution.log_prob(actions)

    def evaluate_actions(self, obs: Any, actions: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs)
        return self.predict_values(obs), distribution.log_prob(actions), distribution.entropy()

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
    ) -> tuple[Array, Any]:
        """As in Stable-Baselines3, but the network may have any number of nodes."""
        obs, n_features = np.asarray(observation), len(self.observation_space.feature_names)
        if obs.ndim not in (1, 2) or obs.shape[-1] % n_features:
            raise InputError(
                f"The observation has shape {obs.shape}, which is not rows of {n_features} features."
            )
        with torch.inference_mode():
            batch = torch.tensor(obs.reshape(-1, obs.shape[-1]), device=self.device)
            actions = self.get_distribution(batch).get_actions(deterministic).cpu().numpy()
        if isinstance(self.action_space, Box):
            actions = actions.clip(-1, 1)
        elif isinstance(self.action_space, Discrete):
            actions = actions[:, 0]
        return np.asarray(actions if obs.ndim == 2 else actions[0]), state

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {
            "net_arch": None,
            "width": self.width,
            "depth": self.depth,
            "hops": self.hops,
            "squash_mean": self.squash_mean,
        }
