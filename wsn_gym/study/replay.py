"""Snapshots of policies playing the same network."""

from collections.abc import Sequence
from typing import Any

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.episodes.play import play
from wsn_gym.physics.network import RUNNING, Network
from wsn_gym.policies.registry import PolicySpec


def snapshots(
    env_id: str, config: Any, specs: Sequence[PolicySpec], seed: int, n_frames: int
) -> list[list[Network]]:
    """At most `n_frames` evenly spaced moments, each with every policy's network.

    A network whose episode has ended stays as it was.
    """
    reels = [_Snapshots(2 * n_frames) for _ in specs]
    for policy_spec, reel in zip(specs, reels, strict=True):
        play(
            env_id, policy_spec.configure_and_tune(env_id, config), policy_spec.build, [seed], reel
        )
    last = max(int(reel.final.step) for reel in reels)
    unit = max(reel.stride for reel in reels)
    stride = unit * -(-last // (unit * (n_frames - 1)))
    return [[reel.at(step) for reel in reels] for step in range(0, last + stride, stride)]


class _Snapshots:
    """Keeps a bounded number of states, by doubling the steps between them."""

    def __init__(self, capacity: int) -> None:
        self._capacity, self.stride = capacity, 1
        self._states: dict[int, Network] = {}

    def __call__(self, engine: Engine, obs: Any) -> None:
        net = engine.state[0]
        if net.status != RUNNING:
            self.final = net.copy()
        elif net.step % self.stride == 0:
            self._states[int(net.step)] = net.copy()
            if len(self._states) > self._capacity:
                self.stride *= 2
                self._states = {k: v for k, v in self._states.items() if k % self.stride == 0}

    def at(self, step: int) -> Network:
        return self._states.get(step, self.final)
