"""A small environment: in each step, enough nodes must stay awake to keep watch."""

import numpy as np

from wsn_gym import tasks
from wsn_gym.compiling import kernel


class SentryConfig(tasks.NetworkConfig):
    scenarios = {"yard": {"n_nodes": 20, "action": "awake", "reward": "lifetime"}}
    action_modes = ("awake",)
    rewards = ("lifetime",)

    n_sentries: int = 2
    """How many living nodes must be awake."""
    watch_j: float = 1 / 64
    """What a node pays for a step awake."""

    def settings(self):
        own = {"n_sentries": self.n_sentries, "watch_j": self.watch_j, "max_steps": 10_000}
        return super().settings() | own


class SentryNet(tasks.Network):
    n_sentries = tasks.setting(np.int64)
    watch_j = tasks.setting()
    watched_steps = tasks.scalar(np.int64)


@kernel
def begin(net):
    tasks.start_network(net)
    net.watched_steps = 0


@kernel
def play(net, action):
    n_awake = 0
    for i in range(net.n_nodes):
        awake = net.alive[i] and action[i] > 0
        net.cost_j[0, i] = net.watch_j * awake
        n_awake += awake
    n_died = tasks.finish_step(net)
    watched = n_awake - n_died >= net.n_sentries
    net.watched_steps += watched
    return 1.0 * watched, not watched


TASK = tasks.Task(
    id="Sentry-v0",
    summary="Choose who stays awake. The score is the steps before the watch fails.",
    config=SentryConfig,
    actions={"awake": tasks.ActionMode(per_node=("awake",), meaning="Above 0 is awake.")},
    features=tasks.place_features,
    state=SentryNet,
    begin=begin,
    play=play,
    observe=tasks.write_observation,
    metrics=lambda net: {"score": int(net.watched_steps), "steps": int(net.step)},
    metric_meanings={"score": "steps that were watched", "steps": "steps played"},
    suite=tasks.Suite("sentry", ("n_sentries=2", "n_sentries=4")),
)
