"""An observation read by feature name, in physical units."""

from collections.abc import Iterator, Mapping

import numpy as np

from wsn_gym.core.features import Feature, decode_column
from wsn_gym.inputs.errors import unknown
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

    def __iter__(self) -> Iterator[str]:
        return iter(self._features)

    def __contains__(self, name: object) -> bool:
        return name in self._features

    def __len__(self) -> int:
        return len(self._features)
