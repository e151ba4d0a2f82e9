"""Scalers. Each first compresses counts, which run over many orders of magnitude."""

from typing import NamedTuple

import numpy as np

from wsn_gym.jit.rows import Array


def centre_and_spread(values: Array, scaling: str) -> tuple[Array, Array]:
    """By column, for `z-score`, `pareto` or `min-max`. A constant column scales to 0."""
    deviation = values.std(axis=0, dtype=float)
    centre = values.mean(axis=0, dtype=float)
    spread = np.sqrt(deviation) if scaling == "pareto" else deviation
    if scaling == "min-max":
        centre, spread = values.min(axis=0), np.ptp(values, axis=0)
    return centre, np.where(deviation > 1e-12, spread, 1.0)


class Scaler(NamedTuple):
    """(asinh(x / knee) - centre) / spread."""

    knee: list[float]
    centre: list[float]
    spread: list[float]

    @classmethod
    def fit(cls, values: Array, scaling: str) -> Scaler:
        sizes = [np.abs(column[column != 0]) for column in values.T]
        knee = np.array([np.quantile(size, 0.25) if len(size) else 1.0 for size in sizes])
        centre, spread = centre_and_spread(np.arcsinh(values / knee), scaling)
        return cls(knee.tolist(), centre.tolist(), spread.tolist())

    def apply(self, values: Array) -> Array:
        knee, centre, spread = np.array(self, np.float32)
        return (np.arcsinh(values.astype(np.float32, copy=False) / knee) - centre) / spread

    def pick(self, columns: Array) -> Scaler:
        return Scaler(*np.array(self)[:, columns].tolist())
