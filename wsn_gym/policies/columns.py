"""An observation read by feature name, in physical units."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from wsn_gym.clustering.state import N_NEIGHBOURS
from wsn_gym.core.features import Feature, decode_column
from wsn_gym.envs.unwrapping import engine_of
from wsn_gym.inputs.errors import InputError, unknown, whole_number
from wsn_gym.jit.rows import Array


class Columns(Mapping[str, Array]):
    """Each column is (N,) for one observation and (n_envs, N) for a batch, decoded on demand."""

    def __init__(self, obs: Array, features: Mapping[str, tuple[int, Feature]]) -> None:
        self._rows = obs.reshape(*obs.shape[:-1], -1, len(features))
        self._features = features

    def __getitem__(self, name: str) -> Array:
        return self._decode(name, self._rows)

    def shared(self, name: str) -> Array:
        """(..., 1): a column that is the same for every node, such as the time."""
        return self._decode(name, self._rows[..., :1, :])

    def _decode(self, name: str, rows: Array) -> Array:
        index, feature = self._find(name)
        return self._physical(rows[..., index], feature)

    def _find(self, name: str) -> tuple[int, Feature]:
        if name not in self._features:
            raise KeyError(str(unknown("feature", name, self._features)))
        return self._features[name]

    @staticmethod
    def _physical(observed: Array, feature: Feature) -> Array:
        if feature.kind is bool:
            return observed > 0.5
        saturates = feature.saturates or None
        values = decode_column(
            observed.astype(np.float64), feature.scale, feature.offset, saturates
        )
        return np.rint(values).astype(np.int64) if feature.kind is int else values

    def table(self, name: str) -> Array:
        """(..., N, entries) from the columns `name_0`, `name_1` and so on."""
        first, count = self._find(f"{name}_0")[0], 1
        while f"{name}_{count}" in self._features:
            count += 1
        return self._physical(
            self._rows[..., first : first + count], self._features[f"{name}_0"][1]
        )

    def graph(self, k: int | None = None) -> Array:
        """(2, edges) int64 edge indices, from each living node's living neighbours to that node.

        Neighbours are the `k` nearest. By default they are those of a node's table in routing, and
        elsewhere the 8 nearest. In a batch, node i of network e has the index e * N + i.
        """
        n_nodes = self._rows.shape[-2]
        alive = self["alive"].reshape(-1, n_nodes)
        if k is None and "entry_node_0" in self:
            near = self.table("entry_node").reshape(*alive.shape, -1)
        else:
            near = self._nearest(alive, N_NEIGHBOURS if k is None else whole_number("k", k, 1))
        network, node, entry = np.nonzero((near >= 0) & (near < n_nodes) & alive[..., None])
        edges = np.array([near[network, node, entry], node]) + network * n_nodes
        return edges.compress(alive.ravel()[edges[0]], axis=1)

    def _nearest(self, alive: Array, k: int) -> Array:
        """(n_envs, N, k), with -1 where there are too few."""
        from scipy.spatial import KDTree

        axes_m = [self[name].reshape(alive.shape) for name in ("x_m", "y_m", "z_m") if name in self]
        near = np.full((*alive.shape, min(k, alive.shape[1] - 1)), -1)
        for e, at_m in enumerate(np.stack(axes_m, axis=-1)):
            ids = alive[e].nonzero()[0]
            if (count := min(k, len(ids) - 1)) > 0:
                found = ids[KDTree(at_m[ids]).query(at_m[ids], count + 1)[1]]
                others_first = (found == ids[:, None]).argsort(axis=1, kind="stable")
                near[e, ids, :count] = np.take_along_axis(found, others_first[:, :count], axis=1)
        return near

    def __iter__(self) -> Iterator[str]:
        return iter(self._features)

    def __contains__(self, name: object) -> bool:
        return name in self._features

    def __len__(self) -> int:
        return len(self._features)


def columns(env: Any, obs: Any) -> Columns:
    """Read an observation by name and in physical units, with no policy.

    Args:
        env: The environment or the batch, in any front end.
        obs: One observation, or a batch. In PettingZoo it is `env.state()`.

    Returns:
        A mapping from each feature's name to its (N,) or (n_envs, N) values. Its `graph()` gives
        the neighbours as (2, edges) edge indices, as PyTorch Geometric and DGL take them.

    Example:
        >>> env = gym.make("WSNCluster-v0")
        >>> seen = columns(env, env.reset(seed=0)[0])
        >>> float(seen["energy_j"][0]), seen.graph().shape
        (0.5, (2, 800))
    """
    engine, obs = engine_of(env), np.asarray(obs)
    if obs.shape[-1:] != (wanted := engine.observation_space.shape):
        raise InputError(
            f"The observation has shape {obs.shape}, but this environment's have {wanted}."
        )
    return Columns(obs, engine.features_by_name)
