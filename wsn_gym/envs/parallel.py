"""One network as a PettingZoo environment, with an agent for each node."""

import copy
import warnings
from typing import Any

import numpy as np
from gymnasium.spaces import Box, MultiDiscrete, Space
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec

from wsn_gym.envs.adversary import make_adversary
from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.engine.validation import as_extremes
from wsn_gym.envs.front import RENDER_METADATA, Front
from wsn_gym.envs.single import NOT_RUNNING
from wsn_gym.inputs.errors import InputError, NotRunningError, unknown
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import TERMINATED

SINK, ATTACKER = "sink", "attacker"


def parallel_env(
    env_id: str,
    *,
    agent_reward: str = "team",
    adversary: bool | str = False,
    keep_dead: bool = False,
    sink_agent: bool = True,
    max_cycles: int | None = None,
    **options: Any,
) -> NetworkParallelEnv:
    """A PettingZoo environment, with the agents `node_0`, `node_1` and so on.

    Each agent has its own row of the observation and of the action. An agent `sink` holds the
    quarantine under attack, and steers a sink that can move.

    Args:
        env_id: The environment's id.
        agent_reward: "team" gives every node the reward of `gym.make`. "own" gives each its own.
        adversary: Under attack, whether to add the agent `attacker`. With True it sets one
            intensity, and with "levers" the levers of each of its nodes.
        keep_dead: Whether a dead node's agent stays to the episode's end, with a reward of 0.
        sink_agent: If False there is no agent `sink`, so that all agents are alike. No node is
            then in quarantine, and the sink stays.
        max_cycles: The most steps of an episode.
        **options: Options of the environment.

    Returns:
        A `ParallelEnv`.

    Example:
        >>> env = parallel_env("WSNCluster-v0", n_nodes=2)
        >>> observations, infos = env.reset(seed=0)
        >>> list(observations)
        ['node_0', 'node_1']
    """
    engine = Engine.from_options(env_id, options)
    engine.limit_steps(max_cycles)
    return NetworkParallelEnv(engine, agent_reward, adversary, keep_dead, sink_agent)


def aec_env(env_id: str, **options: Any) -> AECEnv[str, Array, Array]:
    """The same environment, with agents acting in turn."""
    return parallel_to_aec(parallel_env(env_id, **options))


class NetworkParallelEnv(Front, ParallelEnv[str, Array, Array]):
    """A node's agent is terminated in the step in which the node dies, and then leaves.

    The `sink` sees the whole observation, and acts with an entry for each node's quarantine, and
    then the two that steer. The `attacker` earns the negative of the team's reward. Under
    `action="next_hop"`, a node's info has its `action_mask`.
    """

    def __init__(
        self,
        engine: Engine,
        agent_reward: str,
        adversary: bool | str,
        keep_dead: bool,
        sink_agent: bool,
    ) -> None:
        self.engine = engine
        self._check(agent_reward)
        self.metadata = {**RENDER_METADATA, "name": engine.task.id, "is_parallelizable": True}
        self.render_mode = self.config.render_mode
        self.state_space = whole = engine.observation_space
        n_nodes, mode = self.config.n_nodes, engine.mode
        self._width = len(mode.of_one_node().per_node)
        self._n_barred = n_nodes * (len(mode.per_node) - self._width)
        self._node_names = [f"node_{i}" for i in range(n_nodes)]
        n_sink = self._n_barred + mode.n_steering
        self._others = [SINK] * bool(n_sink and sink_agent) + [ATTACKER] * bool(adversary)
        self.possible_agents = self._node_names + self._others
        self.agents: list[str] = []
        self._own_rewards, self._keeps_dead = agent_reward == "own", keep_dead
        self._nodes = np.arange(0)  # those among `agents`

        sinks: Space[Any] = Box(-1, 1, (n_sink,))
        if isinstance(engine.action_space, MultiDiscrete):
            steering = engine.action_space.nvec[len(mode.per_node) * n_nodes :]
            sinks = MultiDiscrete([*[2] * self._n_barred, *steering])
        row, chosen = engine.row_space(), mode.node_space(n_nodes)
        seen: dict[str, Space[Any]] = {SINK: whole}
        done = {SINK: sinks}
        if adversary:
            self._adversary = attacker = make_adversary(engine, adversary)
            seen[ATTACKER], done[ATTACKER] = attacker.observation_space, attacker.action_space
        self.observation_spaces = {a: copy.copy(seen.get(a, row)) for a in self.possible_agents}
        self.action_spaces = {a: copy.copy(done.get(a, chosen)) for a in self.possible_agents}

    def _check(self, agent_reward: str) -> None:
        task = self.engine.task
        if self.engine.mode.shared:
            modes = [name for name, mode in task.actions.items() if not mode.shared]
            raise InputError(
                f"action={self.config.action!r} is one choice for the whole network. "
                f"Agents need one of: {', '.join(modes)}."
            )
        if agent_reward not in ("team", "own"):
            raise unknown("agent_reward", agent_reward, ("team", "own"))
        if agent_reward == "own" and not task.own_rewards:
            raise InputError(f"{task.id} has no nodes' own rewards: use agent_reward='team'.")
        if agent_reward == "own" and callable(self.config.reward):
            raise InputError("A reward function gives one number, so agent_reward must be 'team'.")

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
        # PettingZoo's API test passes a made-up option, which must not raise.
        self._refuse_options(vars(self.config).keys() & (options or {}))
        if options:
            warnings.warn(f"reset takes no options, so {[*options]} has no effect.", stacklevel=2)
        self.engine.seed([seed])
        self._obs = self.engine.reset()
        self.agents = self.possible_agents.copy()
        self._nodes = np.arange(self.config.n_nodes)
        if self.render_mode == "human":
            self._draw()
        return self._observations(), self._infos()

    def step(self, actions: dict[str, Array]) -> tuple[Any, Any, Any, Any, Any]:
        engine, agents = self.engine, self.agents
        if not agents:
            raise NotRunningError(NOT_RUNNING)
        joined = self._join(actions)
        if ATTACKER in self._others:
            self._adversary.act(actions[ATTACKER])
        self._obs, team, ended = engine.step(joined, engine.action_shape)
        observations, rewards = self._observations(), self._rewards(team.item())
        terminations = dict.fromkeys(agents, False)
        truncations = terminations.copy()
        infos, alive = self._infos(), engine.state.alive[0][self._nodes] | self._keeps_dead
        if ended or not alive.all():
            terminated = np.r_[~alive, [False] * len(self._others)].astype(bool)
            terminated |= engine.status[0] == TERMINATED
            terminations = dict(zip(agents, terminated.tolist(), strict=True))
            if ended:
                truncations = dict(zip(agents, (~terminated).tolist(), strict=True))
                metrics = engine.metrics(0)
                infos = {agent: own | {"metrics": metrics.copy()} for agent, own in infos.items()}
            self._nodes = self._nodes[alive]
            self.agents = [] if ended else [a for a in agents if not terminations[a]]
        if self.render_mode == "human":
            self._draw()
        return observations, rewards, terminations, truncations, infos

    def split(self, action: Array) -> dict[str, Array]:
        """An action of `gym.make` as the agents': `env.split(policy.predict(env.state())[0])`."""
        end = self.config.n_nodes * len(self.action_names)
        rows = action[:end].reshape(self.config.n_nodes, -1)
        actions = dict(zip(self._node_names, rows[:, : self._width], strict=True))
        if SINK in self._others:
            actions[SINK] = np.concatenate([rows[:, self._width :].ravel(), action[end:]])
        return actions

    def _infos(self) -> dict[str, dict[str, Any]]:
        """A mask has an int8 array for each entry, as `action_space.sample` takes it."""
        infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        if self.engine.mode.masks:
            masks = self.action_masks().view(np.int8).reshape(self.config.n_nodes, -1)[self._nodes]
            ends = np.cumsum(self.engine.mode.choices[: self._width])
            parts = np.split(masks, ends, axis=1)[:-1]
            for info, mask in zip(infos.values(), zip(*parts, strict=True), strict=False):
                info["action_mask"] = mask
        return infos

    def _observations(self) -> dict[str, Array]:
        rows = self._obs.reshape(self.config.n_nodes, -1)
        seen = dict(zip(self.agents, rows.take(self._nodes, axis=0), strict=False))
        if SINK in self._others:
            seen[SINK] = self._obs.copy()
        if ATTACKER in self._others:
            seen[ATTACKER] = self._adversary.observe(rows[self.attackers])
        return seen

    def _rewards(self, team: float) -> dict[str, float]:
        rewards = dict.fromkeys(self.agents, team)
        if self._own_rewards and (read := self.engine.task.own_rewards):
            own = read(self.engine.state[0])[self._nodes]
            rewards.update(zip(self.agents, own.tolist(), strict=False))
        if self._keeps_dead:
            net = self.engine.state[0]
            for i in np.flatnonzero(~net.alive & (net.death_step < net.step)).tolist():
                rewards[self._node_names[i]] = 0.0
        return rewards | {ATTACKER: -team} if ATTACKER in self._others else rewards

    def _join(self, actions: dict[str, Array]) -> Array:
        """The agents' actions as one. Actions for agents that have left are ignored."""
        if len(actions) != len(self.agents):
            for name in actions.keys() - self.action_spaces.keys():
                raise InputError(f"There is no agent {name!r}.")
        n_nodes, n_living = self.config.n_nodes, len(self._nodes)
        try:
            given = [actions[agent] for agent in self.agents]
        except KeyError as missing:
            raise InputError(f"There is no action for the living agent {missing}.") from None
        try:
            rows = np.array(given[:n_living]).reshape(n_living, self._width)
        except ValueError:
            raise InputError(f"Each node's action must have shape ({self._width},).") from None
        if isinstance(self.engine.action_space, Box):
            rows = as_extremes(rows)
        if n_living < n_nodes:
            rows, living = np.zeros((n_nodes, self._width), rows.dtype), rows
            rows[self._nodes] = living
        if SINK not in self._others:  # the engine keeps the sink still
            free = 0 if self.engine.mode.choices else -1
            return (
                np.column_stack([rows, np.full(n_nodes, free, np.int8)]).ravel()
                if self._n_barred
                else rows.ravel()
            )
        sinks = np.asarray(actions[SINK])
        if sinks.shape != (shape := self.action_spaces[SINK].shape):
            raise InputError(f"The sink's action must have shape {shape}.")
        sinks = sinks if self.engine.mode.choices else as_extremes(sinks)
        barred = sinks[: self._n_barred].reshape(n_nodes, -1 if self._n_barred else 0)
        return np.concatenate([np.column_stack([rows, barred]).ravel(), sinks[self._n_barred :]])

    def render(self) -> Array | None:
        return self._draw()

    def close(self) -> None:
        self._close_viewer()
