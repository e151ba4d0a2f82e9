"""A batch of networks, stepped by one kernel call."""

import secrets
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from wsn_gym.core.driver import NOT_FINITE
from wsn_gym.core.features import appended_features
from wsn_gym.core.metrics import added_meanings, added_metrics
from wsn_gym.envs.engine.detection import Detection
from wsn_gym.envs.engine.events import play_events
from wsn_gym.envs.engine.hooks import View, call_checked, declare_features, measure_own
from wsn_gym.envs.engine.own_attack import pull_levers
from wsn_gym.envs.engine.threads import ThreadPool
from wsn_gym.envs.engine.validation import ActionReader, as_array
from wsn_gym.envs.engine.what_if import MOST_CANDIDATES, try_actions
from wsn_gym.envs.registry import load_task, reference_to
from wsn_gym.envs.spaces import NodeBox
from wsn_gym.inputs.errors import InputError, NotRunningError, whole_number
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import DUE, IDLE, RUNNING

_NO_ACTIONS = np.empty(0, np.float32)
_NOT_FINITE = "The action holds NaN or an infinite value."


class Engine:
    """Holds the state, checks actions and calls users' hooks. It knows no physics.

    Observations come back flat, in a new array each time. A network whose episode has ended
    stands still, and its part of the observation is meaningless, until it is marked `DUE`.
    """

    def __init__(self, env_id: str, config: Any, n_envs: int = 1, threads: int = 1) -> None:
        self.task = load_task(env_id)
        self.config = config
        self.n_envs = whole_number("The number of environments", n_envs, 1)
        threads = min(whole_number("threads", threads, 1), self.n_envs)
        self._threads = ThreadPool(threads) if threads > 1 else None

        self.task.under(config)  # it refuses metrics' names that are taken or unknown
        own = self.task.features(config)
        built_in = (*own, *appended_features(config))
        self.mode = mode = self.task.mode_of(config)
        shape = self.n_envs, config.n_nodes
        self._detections = [Detection(self.task, built_in, d, shape) for d in config.detectors]
        detected = (*built_in, *(f for detection in self._detections for f in detection.features))
        self.features = (*detected, *declare_features(config.features, detected))
        self.features_by_name = {f.name: (k, f) for k, f in enumerate(self.features)}
        if len(self.features_by_name) < len(self.features):
            raise InputError("Two detectors have the same name, so their columns would clash.")
        self.observation_space = NodeBox(
            self.task.id, config.n_nodes, self.features, mode, config.interface()
        )
        self.action_space = mode.space(config.n_nodes)
        self.action_shape: tuple[int, ...] = self.action_space.shape or ()
        self.state = self.task.state.allocate(self.n_envs, self.task.settings(config, own))
        self._unseeded, self._own_limit = set(range(self.n_envs)), int(self.state[0].max_steps)

        self._read_actions = ActionReader(self.action_space, mode).read
        self._n_observed = self.n_envs * config.n_nodes * len(built_in)
        self._hooked = callable(config.reward) or bool(config.functions) or bool(config.detectors)
        self._adds_metrics = bool(added_meanings(config))

    @classmethod
    def from_options(
        cls, env_id: str, options: dict[str, Any], n_envs: int = 1, threads: int = 1
    ) -> Engine:
        return cls(env_id, load_task(env_id).config.from_options(options), n_envs, threads)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"task": reference_to(self.task.id)}

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes, task=load_task(attributes["task"]))

    def seed(self, seeds: Sequence[int | None]) -> None:
        """Make each network's next episode the first of its seed. None leaves it as it is."""
        given = {e: whole_number("A seed", s, 0) for e, s in enumerate(seeds) if s is not None}
        for e, seed in given.items():
            self.state.seed[e], self.state.episode[e] = seed % 2**64, 0  # type: ignore[index]
        self._unseeded -= given.keys()

    def limit_steps(self, limit: int | None) -> None:
        """Enforce Gymnasium's `max_episode_steps`, beside the task's own limit."""
        given = limit is not None and limit != -1
        limit = whole_number("max_episode_steps", limit, 1) if given else self._own_limit
        self.state.max_steps = min(limit, self._own_limit)

    def reset(self, which: Any = slice(None), obs: Array | None = None) -> Array:
        """Start the next episode of the chosen networks, and write their rows of `obs`."""
        self.status[which] = DUE
        due, fresh = self.status == DUE, np.empty(self._n_observed, np.float32)
        for e in self._unseeded:  # drawn only now, so that copies of this engine differ
            if due[e]:
                self.state.seed[e] = secrets.randbits(64)  # type: ignore[index]
        self._advance(_NO_ACTIONS, fresh, np.empty(self.n_envs))
        self._clear_own_metrics(due)
        fresh = self._add_features(fresh, due)
        if obs is None:
            return fresh
        obs.reshape(self.n_envs, -1)[due] = fresh.reshape(self.n_envs, -1)[due]
        return obs

    def step(self, actions: Any, shape: tuple[int, ...]) -> tuple[Array, Array, int]:
        """Observations, rewards and the number of episodes that ended.

        `actions` must have `shape`. If this raises, nothing has changed.
        """
        flat = self._read_actions(actions, shape)
        obs, rewards = np.empty(self._n_observed, np.float32), np.empty(self.n_envs)
        if self._hooked:
            return self._step_with_hooks(flat, obs, rewards)
        return obs, rewards, self._advance(flat, obs, rewards)

    def what_if(self, actions: Any, steps: int, leading: tuple[int, ...]) -> Array:
        """The summed rewards of candidate actions, whose shape starts with `leading`."""
        self.require_started()
        self.config.refuse_what_if()
        steps, values = whole_number("steps", steps, 1), as_array(actions)
        count = values.shape[len(leading)] if values.ndim > len(leading) else 0
        if values.ndim <= len(leading) + (values.shape[-1:] == self.action_shape):
            wanted = ", ".join(map(str, (*leading, "K", *self.action_shape)))
            raise InputError(f"The candidates have shape {values.shape}, but must have ({wanted}).")
        if not 0 < count <= MOST_CANDIDATES:
            raise InputError(f"what_if takes 1 to {MOST_CANDIDATES:,} candidates, not {count:,}.")
        flat = self._read_actions(values, (*leading, count, *self.action_shape))
        if not np.isfinite(flat).all():
            raise InputError(_NOT_FINITE)
        candidates = flat.reshape(self.n_envs, count, -1)
        totals = try_actions(
            self.task, self.config, self.state, candidates, min(steps, self._own_limit)
        )
        return totals.reshape(*leading, count)

    @property
    def status(self) -> Array:
        return self.state.records["status"]

    def require_started(self) -> None:
        if self.status[0] == IDLE:
            raise NotRunningError("No episode has begun: call reset() first.")

    def metrics(self, index: int) -> dict[str, float]:
        found = self.task.metrics(net := self.state[index])
        return found | added_metrics(self.config, net) if self._adds_metrics else found

    def row_space(self) -> NodeBox:
        """What one node's agent sees."""
        own = self.mode.of_one_node()
        return NodeBox(self.task.id, None, self.features, own, self.config.interface())

    def action_masks(self) -> Array:
        """(n_envs, N * choices): which choices are open, laid out as MaskablePPO expects."""
        self.require_started()
        if self.mode.masks is None:
            raise InputError(f"action={self.config.action!r} has no masks. Only 'next_hop' has.")
        masks = np.ones((self.n_envs, self.config.n_nodes, sum(self.mode.choices)), bool)
        masks[..., : self.mode.choices[0]] = self.mode.masks(self.state)
        return masks.reshape(self.n_envs, -1)

    def _advance(self, actions: Array, obs: Array, rewards: Array) -> int:
        if self._threads:
            ended = self._threads.advance(
                self.task.advance, self.state.block, actions, obs, rewards
            )
        else:
            ended = self.task.advance(self.state.block, actions, obs, rewards)
        if ended == NOT_FINITE:
            raise InputError(_NOT_FINITE)
        return ended

    @cached_property
    def _before(self) -> Any:
        """Room for the state before a step. New memory in each step would cost more than a step."""
        return self.state.copy()

    def _step_with_hooks(self, flat: Array, obs: Array, rewards: Array) -> tuple[Array, Array, int]:
        before, memories = self._before, [d.memory for d in self._detections]
        np.copyto(before.block, self.state.block)
        task, config, state, was = self.task, self.config, self.state, before.records["status"]
        running = was == RUNNING
        try:
            if config.events is not None and running.any():
                play_events(task, config, state, running)
            if config.own_attack is not None and running.any():
                pull_levers(task, config, state, running)
            ended = self._advance(flat, obs, rewards)
            if config.events is not None:  # the ledger saw only what the events had left
                whole = running & (before.records["first_death"] == 0)
                np.copyto(state.whole_energy_j, before.energy_j, where=whole[:, None])
            if callable(reward := config.reward):
                views = (View(task, config, s, True) for s in (before, state))
                rewards = call_checked("reward", rewards.shape, running, reward, *views)
            if config.metrics:
                self._clear_own_metrics(was == DUE)
                measure_own(task, config, state, running)
            return self._add_features(obs, was <= RUNNING), rewards, ended
        except BaseException:
            self.state.block[:] = before.block
            for detection, kept in zip(self._detections, memories, strict=True):
                detection.memory = kept
            raise

    def _clear_own_metrics(self, begun: Array) -> None:
        if self.config.metrics and begun.any():
            self.state.own_metrics[begun] = self.state.whole_own_metrics[begun] = np.nan

    def _add_features(self, obs: Array, moved: Array) -> Array:
        """Append the detectors' columns, and then the user's, for the networks that `moved`."""
        if not (self._detections or self.config.features):
            return obs
        shape = self.n_envs, self.config.n_nodes
        rows = obs.reshape(*shape, -1)
        if not moved.all():
            rows[~moved] = 0.0
        parts = [rows, *(d.advance(self.task, self.state, rows, moved) for d in self._detections)]
        if hooks := self.config.features:
            view = View(self.task, self.config, self.state, False)
            parts += [
                call_checked(f"The feature {name!r}", shape, moved, hook, view)[..., None]
                for name, hook in hooks.items()
            ]
        return np.concatenate(parts, axis=2, dtype=np.float32).ravel()
