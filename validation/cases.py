"""The networks on which we compare ourselves with ns-3, and our side of the comparison."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist

from wsn_gym.compiling import Array

STORED = Path(__file__).parent / "ns3.json"
_CALM = {"shadowing_db": 0, "fading_db": 0, "jitter_db": 0, "n_interferers": 0}


class Case(NamedTuple):
    """The last place is the sink."""

    places_m: Array
    parents: Array
    readings_per_s: float  # of each node
    frame_bytes: int = 50

    def seconds(self, n_readings: int) -> int:
        return round(n_readings / (self.readings_per_s * len(self.parents)))


class Result(NamedTuple):
    delivery: float
    latency_s: float
    frames: float  # data frames for each reading


def _star(n_nodes: int, radius_m: float, total_per_s: float) -> Case:
    turns = 2 * np.pi * np.arange(n_nodes) / n_nodes
    ring_m = np.round(radius_m * np.column_stack([np.cos(turns), np.sin(turns)]), 6)
    return Case(np.vstack([ring_m, (0, 0)]), np.full(n_nodes, n_nodes), total_per_s / n_nodes)


def _tree(nodes_m: Array, sink_m: Any, hop_m: float, rate: float, frame_bytes: int = 50) -> Case:
    """Each node sends to the nearest of those that have fewer hops to the sink."""
    places_m = np.vstack([np.round(nodes_m, 3), sink_m])
    apart_m = cdist(places_m, places_m)
    hops = shortest_path(apart_m <= hop_m, unweighted=True, indices=len(nodes_m))
    assert np.isfinite(hops).all()
    parents = np.where(hops < hops[:, None], apart_m, np.inf).argmin(axis=1)
    return Case(places_m, parents[:-1], rate, frame_bytes)


def _field(seed: int, n_nodes: int, width_m: float, height_m: float) -> Array:
    return np.random.RandomState(seed).uniform(0, (width_m, height_m), (n_nodes, 2))


_MESH = _field(0, 100, 250, 250), (125, 0), 50
_GRID = 35.0 * np.indices((7, 7)).reshape(2, -1).T
_CHAIN = np.column_stack([45.0 * np.arange(1, 13), np.zeros(12)])

CASES = {
    **{f"Link of {m} m": _star(1, m, 5) for m in (40, 74, 78)},
    "Link, 400 a second": _star(1, 40, 400),
    "Star of 10, 50 a second in all": _star(10, 30, 50),
    **{f"Star of 50, {rate} a second in all": _star(50, 30, rate) for rate in (100, 200)},
    **{f"Tree of 100, {rate} a second each": _tree(*_MESH, rate) for rate in (0.3, 0.6, 1, 2)},
    "Tree of 100, 0.6, 127-byte frames": _tree(*_MESH, 0.6, 127),
}

# Nothing in the model was fitted to these.
FURTHER_CASES = {
    "Hidden star of 12, 100 a second in all": _star(12, 60, 100),
    "Chain of 12, 4 a second each": _tree(_CHAIN, (0, 0), 50, 4),
    "Grid of 49, 1.5 a second each, 20-byte frames": _tree(_GRID, (122.5, 105), 50, 1.5, 20),
    "Strip of 60, 0.5 a second each, 90-byte frames": _tree(
        _field(3, 60, 400, 60), (0, 30), 55, 0.5, 90
    ),
    "Dense tree of 150, 0.5 a second each": _tree(_field(2, 150, 120, 120), (60, 60), 30, 0.5),
    "Tree of 60 on weak links, 0.5 a second each": _tree(
        _field(1, 60, 300, 300), (150, 150), 72, 0.5
    ),
}


def stored_results() -> dict[str, Result]:
    """What ns-3 gave."""
    return {name: Result(*row) for name, row in json.loads(STORED.read_bytes())["cases"].items()}


def run_ours(case: Case, n_readings: int, seed: int = 0) -> Result:
    env: Any = gym.make(
        "WSNRouting-v0",
        action="parents",
        layout=case.places_m[:-1],
        sink=case.places_m[-1],
        packets_per_s=case.readings_per_s,
        packet_bits=8 * case.frame_bytes,
        duration_s=case.seconds(n_readings),
        initial_energy_j=1e6,
        **_CALM,
    )
    action, info = (
        np.column_stack([case.parents, 0 * case.parents]).ravel(),
        env.reset(seed=seed)[1],
    )
    while not info:
        info = env.step(action)[4]
    found = info["metrics"]
    return Result(found["pdr"], found["latency_s"], found["data_frames"] / found["generated"])
