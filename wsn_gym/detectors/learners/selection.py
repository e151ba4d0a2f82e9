"""Choosing features with an optimiser, as Unnam and Shaik (2026) do."""

import functools

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from wsn_gym.jit.rows import Array
from wsn_gym.optimisers import OPTIMISERS, Result

_POPULATION, _ITERATIONS, _ROWS, _SIZE_WEIGHT = 20, 50, 4000, 0.01


def select_features(method: str, scaled: Array, classes: Array, groups: Array, seed: int) -> Result:
    """Minimise 5-NN's error, plus a little for each feature. A coordinate over 0.5 keeps one.

    Pass training rows alone. The rows of even `groups` predict those of odd ones.
    """
    rng = np.random.default_rng(seed)
    halves = (np.flatnonzero(groups % 2 == half) for half in (0, 1))
    # Rare classes are drawn more often, or a feature that only they need would go.
    keys = rng.exponential(size=len(classes)) * np.bincount(classes)[classes] ** 0.5
    known, held = (rows[keys[rows].argsort()[:_ROWS]] for rows in halves)

    @functools.cache
    def fitness(kept: tuple[bool, ...]) -> float:
        if not any(kept):
            return 1.0
        knn = KNeighborsClassifier(min(5, len(known)), algorithm="brute")
        knn.fit(scaled[known][:, list(kept)], classes[known])
        error = 1 - knn.score(scaled[held][:, list(kept)], classes[held])
        return float((1 - _SIZE_WEIGHT) * error + _SIZE_WEIGHT * np.mean(kept))

    def objective(points: Array) -> Array:
        return np.array([fitness(tuple(kept)) for kept in (points > 0.5).tolist()])

    low, high = np.zeros(scaled.shape[1]), np.ones(scaled.shape[1])
    return OPTIMISERS[method](
        objective, low, high, population=_POPULATION, iterations=_ITERATIONS, seed=seed
    )
