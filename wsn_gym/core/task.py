"""What a kind of network tells the engine about itself."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.core.actions import ActionMode
from wsn_gym.core.driver import Advance
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network


class Feature(NamedTuple):
    """An observation column. Its physical value is `offset + scale * observed`.

    One that `saturates` has no upper limit: a value x is observed as x / (x + scale).
    """

    name: str
    meaning: str
    scale: float = 1.0
    offset: float = 0.0
    kind: type = float
    low: float = 0.0
    high: float = 1.0
    saturates: bool = False


class Exposed(NamedTuple):
    """An array that users' rewards and features may read."""

    meaning: str
    read: Callable[[Any], Array]  # from a batch's state
    rewards_only: bool = False  # it rests on who is honest, so no feature may read it


class Column(NamedTuple):
    """A metric as tables show it."""

    metric: str
    heading: str
    form: str  # a format specification
    settled_by: str = ""  # an episode that lacks this metric was cut off too early to tell
    scale: float = 1.0  # into the heading's unit

    @property
    def most(self) -> float:
        """The largest value there can be."""
        return 1.0 if self.form.endswith("%") else np.inf


class Trace(NamedTuple):
    """A quantity that is followed through an episode."""

    label: str
    read: Callable[[Any], Array]  # (n_envs,) from a batch's state
    most: Callable[[Any], float] = lambda config: np.inf  # its largest possible value


class Scene(NamedTuple):
    """What a picture of one network shows beside its nodes and sink."""

    caption: str
    parent: Array  # (N,) where each node sends; N is the sink, and a negative is nowhere
    marked: Mapping[str, Array]  # role -> (count, 2) positions


@dataclass(frozen=True)
class Task:
    """One environment: its options, state, kernels and reports."""

    id: str
    summary: str
    config: Any  # a subclass of NetworkConfig
    actions: Mapping[str, ActionMode]
    features: Callable[[Any], tuple[Feature, ...]]  # from the config
    state: type[Network]
    settings: Callable[[Any, tuple[Feature, ...]], dict[str, Any]]  # from the config and features
    advance: Advance
    exposed: Mapping[str, Exposed]
    telemetry: Mapping[str, Exposed]  # what detectors may read beside the observation
    metrics: Callable[[Any], dict[str, float]]  # from one network's state
    metric_meanings: Mapping[str, str]
    columns: tuple[Column, ...]  # the score first
    breakdowns: Mapping[str, tuple[str, ...]]  # axis label -> the metrics that add up to it
    reference_policy: str  # the tuned classic protocol
    step_label: str
    traces: Mapping[str, Trace]
    evaluation_options: Mapping[str, Any]  # the defaults that `evaluate` changes
    # What tuning maximises, and under which options. A later goal serves where the best mean of
    # the one before is no more than `least_telling_score`.
    tuning_goals: tuple[tuple[str, Mapping[str, Any]], ...]
    least_telling_score: float
    own_rewards: Callable[[Any], Array]  # (N,) from one network's state
    scene: Callable[[Any], Scene]
    base_id: str = ""  # of the environment that this one puts under attack


def positions_m(state: Network) -> Array:
    """(..., N + 1, 2): the nodes and then the sink."""
    return np.stack([state.x_m, state.y_m], axis=-1)


NETWORK_ARRAYS = {
    "positions": Exposed("(n_envs, N, 2) metres", lambda s: positions_m(s)[:, :-1]),
    "sink": Exposed("(n_envs, 2) metres", lambda s: positions_m(s)[:, -1]),
    "alive": Exposed("(n_envs, N) bool", lambda s: s.alive),
    "energy_j": Exposed("(n_envs, N) energy left", lambda s: s.energy_j),
    "initial_energy_j": Exposed("(n_envs, N) full battery", lambda s: s.initial_energy_j),
    "spent_j": Exposed("(n_envs, N) energy spent in the last step", lambda s: s.spent_j),
    "step": Exposed("(n_envs,) steps played", lambda s: s.step),
}

NETWORK_TRACES = {
    "alive": Trace(
        "living nodes",
        lambda s: (s.alive & s.counted).sum(axis=1),
        lambda config: config.n_nodes - getattr(config, "n_attackers", 0),
    ),
    "energy_j": Trace(
        "mean energy left (J)",
        lambda s: s.energy_j.mean(axis=1),
        lambda config: config.batteries_j.mean(),
    ),
    "delivered": Trace("readings delivered", lambda s: s.delivered),
}
