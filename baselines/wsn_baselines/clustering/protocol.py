"""What the clustering protocols share."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, NamedTuple

import numpy as np
from pydantic import Field

from wsn_gym import Policy, Search
from wsn_gym.compiling import Array, Radio, geometric_steps
from wsn_gym.graphs import Points

HeadShare = Annotated[float, Field(ge=1e-6, le=1)]
Metres = Annotated[float, Field(gt=0)]
Count = Annotated[int, Field(ge=1)]

# Shares at which all of LEACH's epochs have the same length.
SHARES = tuple(
    1 / n for n in (200, 140, 100, 70, 50, 40, 33, 25, 20, 16, 13, 10, 8, 7, 6, 5, 4, 3, 2, 1)
)
COARSE_SHARES = (0.005, 0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.14, 0.2, 0.28, 0.4, 0.56, 0.8)

_SEEN_ERROR = 1e-6  # an observed distance is off by less than this share of the largest one


def needs_of(action: str, relaying: str) -> dict[str, Any]:
    return {"action": action, "relaying": relaying, "detectors": ()}


def by_least_energy(heads: Array) -> Array:
    """The action `relays`, from that of `heads`."""
    actions = np.zeros((*heads.shape, 2), np.float32)
    actions[..., 0] = heads
    return actions


class ClusterProtocol(Policy):
    """By default a protocol gives each node its chance to lead."""

    envs = ("WSNCluster-v0",)
    requires: ClassVar[Mapping[str, Any]] = {"action": "heads", "detectors": ()}

    def share_search(self, n_seeds: int = 8, shares: Sequence[float] = COARSE_SHARES) -> Search:
        return Search(shares, self.config.typical_head_share, n_seeds)

    def radius_search(self, n_seeds: int = 8) -> Search:
        """From 1% of the field's side to twice it."""
        side_m, heads = (
            self.config.site.side_m,
            self.config.typical_head_share * self.config.n_nodes,
        )
        radii_m = [float(f"{r:.3g}") for r in side_m * geometric_steps(0.01, 2, 22)]
        return Search(radii_m, 0.8 * side_m / np.sqrt(heads), n_seeds)


class Nodes(NamedTuple):
    """The living nodes of one network."""

    at_m: Points
    sink_m: Array  # distance to the nearest sink
    energy_j: Array
    initial_energy_j: Array
    round: int  # rounds played
    key: np.uint64  # for this decision's draws
    ids: Any = None  # their numbers in the whole network
    row: int = 0  # the network's place in the batch

    def how_many(self, share: float) -> int:
        """A share of the nodes, rounded up."""
        return int(np.ceil(share * len(self.sink_m) - 1e-9))


class _OneByOne(ClusterProtocol):
    @cached_property
    def _exact_places_m(self) -> Array | None:
        """Observed positions are rounded, so they cannot tell if a link is just within range."""
        at_m = self.config.fixed_positions_m
        if not self.config.range_m or at_m is None or not self.config.is_still:
            return None
        return np.array([*at_m.T, self.config.site.to_sink_m(at_m)])

    @cached_property
    def radio(self) -> Radio:
        """The radio to plan with. Its range allows for the rounding of observed positions."""
        radio: Radio = self.config.radio
        if self._exact_places_m is not None:
            return radio
        largest_m = max(self.config.site.side_m, self.locate_column("sink_distance_m")[1])
        return radio._replace(range_m=max(radio.range_m - _SEEN_ERROR * largest_m, 0.0))

    def _networks(self, obs: Array) -> Iterator[Nodes]:
        columns, keys = self.columns(obs), self.draw_keys(len(obs))
        axes = ("x_m", "y_m", "z_m")[: 2 + ("z_m" in columns)]
        names = (*axes, "sink_distance_m", "energy_j", "initial_energy_j")
        values, alive = [columns[name] for name in names], columns["alive"]
        if self._exact_places_m is not None:
            values[:-2] = [np.broadcast_to(exact, alive.shape) for exact in self._exact_places_m]
        for e, played in enumerate(columns.shared("round")[:, 0].tolist()):
            ids = alive[e].nonzero()[0]
            if len(ids):
                *at_m, sink_m, energy_j, initial_j = (column[e][ids] for column in values)
                yield Nodes(tuple(at_m), sink_m, energy_j, initial_j, played, keys[e], ids, e)


class HeadElection(_OneByOne):
    """A protocol that names the heads of one network. The others join the nearest."""

    def elect(self, nodes: Nodes) -> Array:
        """The heads, as indices into `nodes` or as a mask."""
        raise NotImplementedError

    def act(self, obs: Array) -> Array:
        actions = np.full((len(obs), self.config.n_nodes), -1, np.float32)
        for nodes in self._networks(obs):
            actions[nodes.row][nodes.ids[self.elect(nodes)]] = 1
        return actions


class TreeBuilder(_OneByOne):
    """A protocol that gives every node of one network its parent."""

    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "none")

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        """Parents as indices into `nodes`, with -1 for the sink, and the heads as for `elect`."""
        raise NotImplementedError

    def act(self, obs: Array) -> Array:
        sink = self.config.n_nodes
        actions = np.zeros((len(obs), sink, 2), np.int64)
        actions[..., 0] = sink
        for nodes in self._networks(obs):
            parent, heads = self.build(nodes)
            actions[nodes.row, nodes.ids, 0] = np.where(parent < 0, sink, nodes.ids[parent])
            actions[nodes.row, nodes.ids[heads], 1] = 1
        return actions
