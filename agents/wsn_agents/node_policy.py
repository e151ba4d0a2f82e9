"""A Stable-Baselines3 policy with one small network shared by all nodes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.distributions import DiagGaussianDistribution
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from wsn_agents.distributions import NodeChoices
from wsn_agents.networks import EntryPointer, NodeEncoder, ParentPointer, Pointer, PooledHead
from wsn_gym import InputError
from wsn_gym.compiling import Array
from wsn_gym.models import NodeBox, inference

# Where an untrained network's outputs start: 15% heads, and next to no quarantine.
STARTING_ACTIONS = {"head": -0.7, "quarantine": -1.5}
STARTING_LOGITS = {"quarantine": 6.0, "power_level": 4.0}  # of the first choice: none, and full
_PAIRS_AT_ONCE = 250_000
# Settings of the stock policy that this one does not read, with their defaults.
_UNUSED_SETTINGS = {
    "use_sde": False,
    "net_arch": None,
    "activation_fn": nn.Tanh,
    "ortho_init": True,
    "features_extractor_class": FlattenExtractor,
    "features_extractor_kwargs": None,
    "share_features_extractor": True,
}


class NodePolicy(ActorCriticPolicy):
    """For PPO, A2C and MaskablePPO, in any environment and action mode, at any number of nodes.

    Args:
        observation_space: The algorithm passes this and the next two. Give the others as
            `policy_kwargs`.
        action_space: The environment's action space.
        lr_schedule: The learning rate, as a function of the progress.
        width: The units in each layer of the network that all nodes share.
        depth: Its layers.
        hops: Its rounds of messages between neighbours.
        squash_mean: Whether the action's mean passes through a tanh.
        log_std_init: The logarithm of the action's spread at the start.
        **kwargs: The optimiser's settings, as in `ActorCriticPolicy`.

    Example:
        >>> env = wsn_gym.make_sb3_vec_env("WSNCluster-v0", n_envs=4)
        >>> model = PPO(NodePolicy, env, policy_kwargs={"width": 16})
    """

    observation_space: NodeBox
    start: Tensor
    trained_with_masks = False
    takes_any_size = True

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
        for name, default in _UNUSED_SETTINGS.items():
            if kwargs.get(name, default) not in (default, None, {}):
                raise InputError(f"NodePolicy does not use {name}. Set width, depth or hops.")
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
        sizes = getattr(self.action_space, "nvec", (1, 1))[-2:] if space.steers else ()
        self.steering = nn.ModuleList(PooledHead(width, int(size)) for size in sizes)
        for head in (*self.heads, *self.steering):
            last: Any = getattr(head, "out", head)
            nn.init.orthogonal_(last.weight, 0.01)
            nn.init.zeros_(last.bias)
        if isinstance(self.action_space, Box):
            starts = [STARTING_ACTIONS.get(name, 0.0) for name in space.action_names]
            start = torch.tensor(starts + [0.0] * len(self.steering))
            self.register_buffer("start", start)
            self.log_std = nn.Parameter(torch.full_like(start, self.log_std_init))
        else:
            for name, head in zip(space.action_names, self.heads, strict=True):
                if name in STARTING_LOGITS:
                    head.get_parameter("bias").data[0] = STARTING_LOGITS[name]
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def _make_heads(self) -> list[nn.Module]:
        """For a Box, a head for the shared entries and one for the rest; else one for each."""
        space, actions = self.observation_space, self.action_space
        names, n_shared = space.action_names, space.n_shared_actions
        if isinstance(actions, Box):
            sizes = (PooledHead, n_shared), (nn.Linear, len(names) - n_shared)
            return [kind(self.width, size) for kind, size in sizes if size]
        counts = actions.nvec if isinstance(actions, MultiDiscrete) else [actions.n]  # type: ignore[attr-defined]
        heads: list[nn.Module] = []
        for k, name in enumerate(names):
            if name == "parent":
                heads.append(ParentPointer(self.width, space.feature_names.index("x_m")))
            elif name == "entry":
                heads.append(EntryPointer(self.width, space.feature_names, int(counts[k])))
            else:
                heads.append(
                    (PooledHead if k < n_shared else nn.Linear)(self.width, int(counts[k]))
                )
        return heads

    def _rows(self, obs: Any) -> Tensor:
        return obs.float().reshape(len(obs), -1, len(self.observation_space.feature_names))

    def get_distribution(self, obs: Any, action_masks: Any = None) -> Any:
        rows, n_shared = self._rows(obs), self.observation_space.n_shared_actions
        nodes = self.actor(rows)
        outputs = [
            head(nodes, rows) if isinstance(head, Pointer) else head(nodes)
            for head in (*self.heads, *self.steering)
        ]
        end = len(self.observation_space.action_names)
        if not isinstance(self.action_space, Box):
            return NodeChoices(outputs, n_shared, action_masks, len(self.steering))

        def spread(by_name: Tensor) -> Tensor:
            return torch.cat(
                [by_name[:n_shared], by_name[n_shared:end].repeat(rows.shape[1]), by_name[end:]]
            )

        means = torch.cat([output.flatten(1) for output in outputs], 1)
        if self.squash_mean:
            means = torch.tanh(means + spread(self.start.clamp(-0.99, 0.99).atanh()))
        else:
            means = means + spread(self.start)
        return DiagGaussianDistribution(means.shape[1]).proba_distribution(
            means, spread(self.log_std)
        )

    def predict_values(self, obs: Any) -> Tensor:
        return self.critic(self._rows(obs))

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs, action_masks)
        actions = distribution.get_actions(deterministic)
        shaped = actions.reshape(-1, *self.action_space.shape or ())
        return shaped, self.predict_values(obs), distribution.log_prob(actions)

    def evaluate_actions(
        self, obs: Any, actions: Tensor, action_masks: Any = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        distribution = self.get_distribution(obs, action_masks)
        return self.predict_values(obs), distribution.log_prob(actions), distribution.entropy()

    def predict(
        self,
        observation: Any,
        state: Any = None,
        episode_start: Array | None = None,
        deterministic: bool = False,
        action_masks: Any = None,
    ) -> tuple[Array, Any]:
        """As in Stable-Baselines3, but the network may have any number of nodes."""
        obs, n_features = np.asarray(observation), len(self.observation_space.feature_names)
        if obs.ndim not in (1, 2) or obs.shape[-1] % n_features:
            raise InputError(
                f"The observation's shape {obs.shape} is not rows of {n_features} features."
            )
        if action_masks is not None and "entry" not in self.observation_space.action_names:
            raise InputError("Only action='next_hop' has action masks.")
        with inference(obs.size // n_features):
            batch = torch.tensor(obs.reshape(-1, obs.shape[-1]), device=self.device)
            parts = self._in_parts(batch, action_masks)
            actions = torch.cat([p.get_actions(deterministic) for p in parts], 1).cpu().numpy()
        if isinstance(self.action_space, Box):
            actions = actions.clip(-1, 1)
        elif isinstance(self.action_space, Discrete):
            actions = actions[:, 0]
        return np.asarray(actions if obs.ndim == 2 else actions[0]), state

    def _in_parts(self, obs: Tensor, action_masks: Any) -> Iterator[Any]:
        """The distribution. That of a tree comes a few senders at a time, to hold no N x N."""
        parent = self.heads[0]
        if not isinstance(parent, ParentPointer):
            yield self.get_distribution(obs, action_masks)
            return
        rows = self._rows(obs)
        nodes, size = self.actor(rows), max(1, _PAIRS_AT_ONCE // rows.shape[1])
        for start in range(0, rows.shape[1], size):
            senders = slice(start, start + size)
            others = [head(nodes[:, senders]) for head in list(self.heads)[1:]]
            yield NodeChoices([parent(nodes, rows, senders), *others])
        if self.steering:
            yield NodeChoices([head(nodes) for head in self.steering], len(self.steering))

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {
            "net_arch": None,
            "width": self.width,
            "depth": self.depth,
            "hops": self.hops,
            "squash_mean": self.squash_mean,
        }


MaskableActorCriticPolicy.register(NodePolicy)  # MaskablePPO asks only isinstance
