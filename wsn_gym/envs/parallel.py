"""One network as a PettingZoo environment, with an agent for each node."""

import copy
from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete, Space
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec

from wsn_gym.core.errors import InputError, NotRunningError, unknown
from wsn_gym.core.network import TERMINATED
from wsn_gym.core.rows import Array
from wsn_gym.envs.engine import Engine
from wsn_gym.envs.front import RENDER_METADATA, Front
from wsn_gym.envs.single import NOT_RUNNING


def parallel_env(
    env_id: str, *, agent_reward: str = "team", max_cycles: int | None = None, **options: Any
) -> "NetworkParallelEnv":
    """Agents `node_0`, `node_1`, ..., each with its row of the observation and of the action.

    `agent_reward="team"` gives every agent the reward of `gym.make`; `"own"` gives each its own.
    """
    engine = Engine.from_options(env_id, options)
    engine.limit_steps(max_cycles)
    return NetworkParallelEnv(engine, agent_reward)


def aec_env(env_id: str, **options: Any) -> AECEnv[str, Array, Array]:
    """The same environment, with agents acting in turn."""
    return parallel_to_aec(parallel_env(env_id, **options))


class NetworkParallelEnv(Front, ParallelEnv[str, Array, Array]):
    """An agent is terminated in the step in which its node dies, and then leaves."""

    def __init__(self, engine: Engine, agent_reward: str) -> None:
        self.engine = engine
        if not engine.observation_space.acts_per_node:
            modes = [name for name, mode in engine.task.actions.items() if mode.per_node]
            raise InputError(
                f"action={self.config.action!r} is one choice for the whole network. "
                f"Agents need one of: {', '.join(modes)}."
            )
        if agent_reward not in ("team", "own"):
            raise unknown("agent_reward", agent_reward, ("team", "own"))
        if agent_reward == "own" and callable(self.config.reward):
            raise InputError("A reward function gives one number, so agent_reward must be 'team'.")
        self.metadata = {**RENDER_METADATA, "name": engine.task.id, "is_parallelizable": True}
        self.render_mode = self.config.render_mode
        self.state_space = engine.observation_space
        self.possible_agents = [f"node_{i}" for i in range(self.config.n_nodes)]
        self.agents = []
        self._own_rewards = agent_reward == "own"
        self._nodes = np.arange(0)  # of `agents`

        width, n_actions = len(self.feature_names), len(self.action_names)
        whole, row = engine.action_space, engine.observation_space
        observed = Box(row.low[:width], row.high[:width])
        chosen: Space[Any] = Box(-1, 1, (n_actions,))
        if isinstance(whole, MultiDiscrete):
            chosen = MultiDiscrete(whole.nvec[:n_actions])
        self.observation_spaces = {agent: copy.copy(observed) for agent in self.possible_agents}
        self.action_spaces = {agent: copy.copy(chosen) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def state(self) -> Array:
        """The observation of `gym.make`."""
        self.engine.require_started()
        return self._obs.copy()

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, dict[str, Any]]]:
        self.engine.seed([seed])
        self._obs = self.engine.reset()
        self.agents = self.possible_agents.copy()
        self._nodes = np.arange(len(self.agents))
        if self.render_mode == "human":
            self._draw()
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Array]) -> tuple[Any, Any, Any, Any, Any]:
        engine, agents, nodes = self.engine, self.agents, self._nodes
        if not agents:
            raise NotRunningError(NOT_RUNNING)
        self._obs, team, ended = engine.step(self._join(actions), engine.action_shape)
        observations = self._observations()
        if self._own_rewards:
            own = engine.task.own_rewards(engine.state[0])[nodes]
            rewards = dict(zip(agents, own.tolist(), strict=True))
        else:
            rewards = dict.fromkeys(agents, team.item())
        terminations = dict.fromkeys(agents, False)
        truncations = terminations.copy()
        infos: dict[str, dict[str, Any]] = {agent: {} for agent in agents}

        alive = engine.state.alive[0][nodes]
        if ended or not alive.all():
            terminated = ~alive | (engine.status[0] == TERMINATED)
            terminations = dict(zip(agents, terminated.tolist(), strict=True))
            if ended:
                truncations = dict(zip(agents, (~terminated).tolist(), strict=True))
                metrics = engine.metrics(0)
                infos = {agent: {"metrics": metrics.copy()} for agent in agents}
            self._nodes = nodes[:0] if ended else nodes[alive]
            self.agents = [self.possible_agents[i] for i in self._nodes.tolist()]
        if self.render_mode == "human":
            self._draw()
        return observations, rewards, terminations, truncations, infos

    def split(self, action: Array) -> dict[str, Array]:
        """An action of `gym.make` as the agents' actions: `env.split(policy.predict(env.state())[0])`."""
        return dict(zip(self.possible_agents, action.reshape(self.config.n_nodes, -1), strict=True))

    def _observations(self) -> dict[str, Array]:
        rows = self._obs.reshape(len(self.possible_agents), -1).take(self._nodes, axis=0)
        return dict(zip(self.agents, rows, strict=True))

    def _join(self, actions: dict[str, Array]) -> Array:
        """The agents' actions as one. Actions for agents that have left are ignored."""
        if len(actions) != len(self.agents):
            for name in actions.keys() - self.action_spaces.keys():
                raise InputError(f"There is no agent {name!r}.")
        shape = len(self.agents), len(self.action_names)
        try:
            given = np.array([actions[agent] for agent in self.agents]).reshape(shape)
        except KeyError as missing:
            raise InputError(f"There is no action for the living agent {missing}.") from None
        except ValueError:
            raise InputError(f"Each agent's action must have shape {shape[1:]}.") from None
        if len(self.agents) < len(self.possible_agents):
            whole = np.zeros((len(self.possible_agents), shape[1]), given.dtype)
            whole[self._nodes] = given
            given = whole
        return given.ravel()

    def render(self) -> Array | None:
        return self._draw()

    def close(self) -> None:
        self._close_viewer()
