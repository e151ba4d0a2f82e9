"""How a task's results are shown: columns of tables, traces and pictures."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.core.metrics import spread
from wsn_gym.jit.rows import Array


class Column(NamedTuple):
    """A metric as tables show it.

    Args:
        metric: The metric's name.
        heading: The column's heading.
        form: A format specification, such as ".1f". One that ends in % marks a share.
        settled_by: An episode that lacks this other metric ended too early to tell this one.
        scale: The factor from the metric's unit to the heading's.
        optional: Whether a table leaves it out if no episode has the metric.
        least: The least value there can be.
        axis: The label of its axis in a figure. By default it follows from the metric's name.

    Example:
        >>> column = Column("latency_s", "latency ms", ".1f", scale=1e3)
    """

    metric: str
    heading: str
    form: str
    settled_by: str = ""
    scale: float = 1.0
    optional: bool = False
    least: float = 0.0
    axis: str = ""

    @property
    def most(self) -> float:
        """The largest value there can be."""
        return 1.0 if self.form.endswith("%") else np.inf


class Trace(NamedTuple):
    """A quantity that is followed through an episode, and drawn.

    Args:
        label: The label of its axis.
        read: A function from a batch's state to (n_envs,) values.
        most: A function from the config to the largest value there can be.
        least: The least value there can be.

    Example:
        >>> trace = Trace("least energy (J)", lambda state: state.energy_j.min(axis=1))
    """

    label: str
    read: Callable[[Any], Array]
    most: Callable[[Any], float] = lambda config: np.inf
    least: float = 0.0


class Scene(NamedTuple):
    """What a picture of one network shows beside its nodes and sink.

    Args:
        caption: A line of text above the picture.
        parent: (N,) where each node sends. N is the sink, and a negative number is nowhere.
        marked: For each of the task's `markers`, the positions that get it, a row for each.
        relayed: (N,) the packets on each node's link if that is part of a relay path, and else 0.

    Example:
        >>> scene = Scene("round 1", np.array([1, 2]), {})
    """

    caption: str
    parent: Array
    marked: Mapping[str, Array]
    relayed: Array | None = None


NETWORK_TRACES = {
    "alive": Trace(
        "living nodes",
        lambda s: (s.alive & s.honest).sum(axis=1),
        lambda config: config.n_nodes - getattr(config, "n_attackers", 0),
    ),
    "energy_j": Trace(
        "mean energy left (J)",
        lambda s: s.energy_j.mean(axis=1),
        lambda config: np.inf if config.has_events else config.batteries_j.mean(),
    ),
    "energy_spread_j": Trace(
        "spread of the energy left (J)", lambda s: spread(s.energy_j, s.honest)
    ),
}
DELIVERED_TRACE = {"delivered": Trace("readings delivered", lambda s: s.delivered)}
