"""Q-learning clustering, and the whole of DBN-RL-MRFO."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from pydantic import Field
from scipy.spatial import KDTree

from wsn_agents.belief.hops import Chooser, Hops, choose
from wsn_agents.folder import load_network
from wsn_agents.shipped import shipped_folder
from wsn_baselines.clustering.geometry import best_of_each, distance2_m2, under_leaders
from wsn_baselines.clustering.kmeans import KMeans, kmeans
from wsn_baselines.clustering.mrfo import HeadSearch
from wsn_baselines.clustering.protocol import Nodes, needs_of
from wsn_baselines.clustering.unequal import leaders_among
from wsn_gym import InputError, Search
from wsn_gym.compiling import Array, compiled
from wsn_gym.graphs import Points, some_points

_RATE, _DISCOUNT, _EXPLORATION, _N_ACTIONS, _FIRST_SWEEPS = 0.1, 0.9, 0.1, 3, 20
_N_CANDIDATES = 8
_LOG_COST_RANGE = 7.0  # link costs from one reception to a thousand


class QClustering(KMeans):
    """Each node learns which of the three nearest centres to join (Kadumbadi et al. 2025).

    Its state is its cluster, and its reward that cluster's mean battery share less the distance
    over the field's side. Centres start at random nodes and move to their members' mean. The
    paper gives no such process: this is our reading. The richest member leads.
    """

    tags: ClassVar[Sequence[str]] = ("learned",)
    _n_living = 0

    def searches(self) -> Mapping[str, Search]:
        return {"p": self.share_search(2)}

    def act(self, obs: Array) -> Array:
        if len(obs) > 1:
            raise InputError(f"{type(self).__name__} learns one network. Make one for each.")
        return super().act(obs)

    def group(self, nodes: Nodes) -> Array:
        """Learning starts again with each episode, and after a death."""
        rows_m, n = np.column_stack(nodes.at_m), len(nodes.ids)
        fresh = nodes.round == 0 or n != self._n_living
        if fresh:
            count, kept = nodes.how_many(self.p), getattr(self, "_centres_m", rows_m)
            self._centres_m = (
                kept[:count]
                if nodes.round and len(kept) >= count
                else self.rng.permutation(rows_m)[:count]
            )
            width = min(_N_ACTIONS, count)
            self._q, self._state, self._n_living = np.zeros((n, width, width)), np.zeros(n, int), n
        for _ in range(_FIRST_SWEEPS if nodes.round == 0 else 1):
            labels = self._sweep(rows_m, nodes.energy_j / nodes.initial_energy_j)
        return labels

    def _sweep(self, rows_m: Array, charge: Array) -> Array:
        """Every node tries one move and learns from it. Returns where each is now best off."""
        (n, width, _), count, every = self._q.shape, len(self._centres_m), np.arange(len(rows_m))
        apart_m, near = KDTree(self._centres_m).query(rows_m, range(1, width + 1))
        values = self._q[every, self._state]
        action = np.where(
            self.rng.random(n) < _EXPLORATION, self.rng.integers(width, size=n), values.argmax(1)
        )
        labels = near[every, action]
        sizes = np.bincount(labels, minlength=count)
        mean_charge = np.bincount(labels, charge, count) / sizes.clip(1)
        worth = mean_charge[near] - apart_m / self.config.site.side_m
        # Measured from the nearest centre's worth, or the first move tried would always win.
        reward = worth[every, action] - worth[:, 0]
        target = reward + _DISCOUNT * self._q[every, action].max(1)
        self._q[every, self._state, action] += _RATE * (target - values[every, action])
        self._state = action
        for axis in range(rows_m.shape[1]):
            np.divide(
                np.bincount(labels, rows_m[:, axis], count),
                sizes,
                self._centres_m[:, axis],
                where=sizes > 0,
            )
        return near[every, self._q[every, action].argmax(1)]


class DbnRlMrfo(QClustering):
    """Q-learned clusters, MRFO heads and a deep belief network that routes between them.

    After Kadumbadi et al. (2025). Members join the nearest head. `clusters="kmeans"`,
    `heads="richest"` and `router="direct"` each take one part out, and `router="dnn"` takes out
    the pre-training.
    """

    tags = ("learned", "centralised")
    requires: ClassVar[Mapping[str, Any]] = needs_of("tree", "forward")
    clusters: Literal["q", "kmeans"] = "q"
    heads: Literal["mrfo", "richest"] = "mrfo"
    router: Literal["dbn", "dnn", "direct"] = "dbn"
    energy_weight: Annotated[float, Field(gt=0, le=1)] = 0.95
    path: str = ""
    network: Any = None
    chooser: Chooser | None = None

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        if self.heads != "mrfo":
            self.refuse_unused(["energy_weight"], f"with heads={self.heads}")
        if self.router == "direct":
            self.refuse_unused(["path"], "with router=direct")
        if self.network is None:
            self.path = self.path or str(
                shipped_folder(self.env_id, "dnn" if self.router == "dnn" else "dbn")
            )
            self.network = load_network(Path(self.path), None, None)

    def build(self, nodes: Nodes) -> tuple[Array, Array]:
        labels = (
            self.group(nodes)
            if self.clusters == "q"
            else kmeans(nodes.at_m, nodes.how_many(self.p))[0]
        )
        if self.heads == "mrfo":
            heads = HeadSearch(nodes, labels, self.energy_weight).best_heads(20, 30)
        else:
            heads = np.unique(best_of_each(labels, nodes.energy_j))
        leader = leaders_among(nodes, heads)
        parent, head = under_leaders(leader)
        if self.router != "direct":
            hops = self._hops(nodes, heads, np.bincount(leader)[heads])
            self.senders, picked = heads, choose(self.network, hops, self.chooser)
            parent[heads] = np.append(heads, -1)[hops.target[np.arange(len(heads)), picked]]
        return parent, head

    def _hops(self, nodes: Nodes, heads: Array, sizes: Array) -> Hops:
        """The sink, and the nearest heads that are nearer to it; so no path loops."""
        radio, n, sink_m = self.config.radio, len(heads), nodes.sink_m[heads]
        energy_j = nodes.energy_j[heads] + 1e-12
        near, near_m = _nearest_onward(some_points(nodes.at_m, heads), sink_m)
        link_m = np.column_stack([sink_m, near_m])
        target, allowed = np.column_stack([np.full(n, n), near]), np.isfinite(link_m)
        link_j = radio.tx_j(np.where(allowed, link_m, 0))
        richness = np.append(energy_j / energy_j.mean(), 1e9)[target]
        onward_j = np.append(radio.tx_j(sink_m), radio.rx_j)[target]
        degree = np.append(sizes / sizes.mean(), 0)[target]
        inputs = [
            richness / (1 + richness),
            np.log(onward_j / radio.rx_j) / _LOG_COST_RANGE,
            degree / (1 + degree),
            np.log(link_j / radio.rx_j) / _LOG_COST_RANGE,
        ]
        return Hops(
            np.stack(inputs, axis=-1), allowed, target, link_j / radio.rx_j + 1 / richness**2
        )


@compiled
def _nearest_onward(at_m: Points, sink_m: Array) -> tuple[Array, Array]:
    """Each head's nearest among those nearer the sink, and how far; infinite past the last."""
    shape = len(sink_m), min(_N_CANDIDATES, len(sink_m))
    near, near_m2 = np.zeros(shape, np.int64), np.full(shape, np.inf)
    for i in range(len(sink_m)):
        for j in range(len(sink_m)):
            head, d2_m2 = j, distance2_m2(at_m, i, j)
            if (d2_m2 < near_m2[i, -1]) & (sink_m[j] < sink_m[i]):
                for k in range(shape[1]):
                    if d2_m2 < near_m2[i, k]:
                        near[i, k], head = head, near[i, k]
                        near_m2[i, k], d2_m2 = d2_m2, near_m2[i, k]
    return near, np.sqrt(near_m2)
