"""IPPO and MAPPO: Stable-Baselines3's PPO, with each node as one of its environments.

All nodes share an actor, which reads a node's own row alone. IPPO's critic does too, and MAPPO's
also reads the network's mean row.
"""

from typing import Any

import numpy as np
from gymnasium.spaces import Box
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from torch import Tensor, nn

from wsn_agents import sb3_learner
from wsn_agents.folder import no_rate
from wsn_agents.networks import NodeEncoder
from wsn_agents.node_policy import NodePolicy
from wsn_gym import InputError
from wsn_gym.compiling import Array
from wsn_gym.models import NodeBox


def _mode(batch: Any) -> Any:
    """No node steers the sink."""
    return batch.engine.mode._replace(steers=False)


def _seen(batch: Any, n_rows: int) -> NodeBox:
    engine = batch.engine
    return NodeBox(engine.task.id, n_rows, engine.features, _mode(batch), batch.config.interface())


class NodeAgents(VecEnvWrapper):
    """A node observes two rows: its own, and its network's mean or, for IPPO, its own again.

    Its reward is the team's, mixed by `local_share` with the own rewards of itself and its
    neighbours, in which its choice shows far more clearly.
    """

    def __init__(self, batch: Any, central: bool, local_share: float) -> None:
        self.venv, self._engine = batch, batch.engine
        self._central, self._local_share = central, local_share
        VecEnv.__init__(
            self, batch.num_envs * batch.config.n_nodes, _seen(batch, 2), _mode(batch).space(1)
        )
        self.class_attributes = {}

    def _split(self, obs: Array) -> Array:
        rows = obs.reshape(len(obs), self._engine.config.n_nodes, -1)
        context = (
            np.broadcast_to(rows.mean(axis=1, keepdims=True), rows.shape) if self._central else rows
        )
        return np.concatenate([rows, context], axis=2).reshape(self.num_envs, -1)

    def reset(self) -> Array:
        return self._split(np.asarray(self.venv.reset()))

    def step_async(self, actions: Array) -> None:
        self.venv.step_async(actions.reshape(self.venv.num_envs, -1))

    def step_wait(self) -> Any:
        n_nodes, state = self._engine.config.n_nodes, self._engine.state
        weights = getattr(state, "scarcity", np.ones((1, n_nodes))).copy()  # as the agents saw it
        obs, team, over, _ = self.venv.step_wait()
        rewards = np.repeat(team[:, None], n_nodes, axis=1)
        for e in np.flatnonzero(~over) if self._local_share else ():
            net = state[int(e)]
            near = np.column_stack([np.arange(n_nodes), net.neighbours])
            weight = weights[e % len(weights)] + 1e-30
            own = self._engine.task.own_rewards(net) * weight
            rewards[e] += self._local_share * (own[near].sum(1) / weight[near].sum(1) - team[e])
        infos: list[dict[str, Any]] = [{}] * self.num_envs
        return self._split(np.asarray(obs)), rewards.ravel(), over.repeat(n_nodes), infos


class AgentPolicy(NodePolicy):
    """The actor reads the first of `NodeAgents`' two rows, and the critic both."""

    def _build(self, lr_schedule: Any) -> None:
        super()._build(lr_schedule)
        both = NodeEncoder(2 * len(self.observation_space.feature_names), self.width, 2)
        self.critic = nn.Sequential(both, nn.Linear(self.width, 1))
        self.optimizer = self.optimizer_class(
            self.parameters(), **{"lr": lr_schedule(1), **self.optimizer_kwargs}
        )

    def _rows(self, obs: Any) -> Tensor:
        return super()._rows(obs)[:, :1]

    def predict_values(self, obs: Any) -> Tensor:
        return self.critic(obs.float())


class Learner(sb3_learner.Learner):
    def make_env(self) -> Any:
        hyper, self._batch = self.recipe.hyper, super().make_env()
        if hyper["policy"].get("hops"):
            raise InputError("A node acts on its own row alone, so policy.hops must be 0.")
        return NodeAgents(self._batch, hyper["central_critic"], hyper["local_share"])

    def make_policy(self) -> Any:
        """The same actor, for whole networks."""
        n_nodes = self._batch.config.n_nodes
        spaces = _seen(self._batch, n_nodes), _mode(self._batch).space(n_nodes)
        trained = self.model.policy
        policy = NodePolicy(*spaces, no_rate, **self.policy_kwargs).to(trained.device)
        policy.actor, policy.heads = trained.actor, trained.heads
        if isinstance(policy.action_space, Box):
            policy.log_std = trained.log_std
        return policy
