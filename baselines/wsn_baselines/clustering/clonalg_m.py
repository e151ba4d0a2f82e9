"""A protocol in the style of CLONALG-M."""

from typing import Any

import numpy as np

from wsn_baselines.clustering.protocol import Count
from wsn_baselines.clustering.ttdfp import EVEN_PEAKS, N_PEAKS, Ttdfp
from wsn_gym.compiling import Array

_POPULATION, _CLONED, _REPLACED, _TRIAL_SEEDS = 20, 5, 2, 4


class ClonalgM(Ttdfp):
    """`ttdfp` with output sets bred by clonal selection, in the style of Sert and Yazici (2021).

    The rules are our reading, so do not compare it with the paper's numbers. The peaks are bred
    for lifetime on training seeds, and keep their order. Of 20 candidates the best 5 are cloned,
    worse ones mutate more, and the worst 2 are replaced.
    """

    batched = True
    generations: Count = 3

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **{**params, "peaks": params.get("peaks") or EVEN_PEAKS})
        if not params.get("peaks"):
            self.peaks = self.params["peaks"] = self._breed()

    def _breed(self) -> Any:
        rng = np.random.default_rng(0)  # every seed must meet the same protocol

        def ordered(peaks: Array) -> tuple[float, ...]:
            return tuple(np.sort(peaks.clip(0.02, 1.5)).round(3).tolist())

        def fresh(count: int) -> list[tuple[float, ...]]:
            return [ordered(rng.random(N_PEAKS)) for _ in range(count)]

        def ranked(candidates: list[tuple[float, ...]]) -> list[tuple[float, ...]]:
            return sorted(candidates, key=lambda c: self.trial(_TRIAL_SEEDS, peaks=c), reverse=True)

        population = ranked([EVEN_PEAKS, *fresh(_POPULATION - 1)])
        for _ in range(self.generations):
            clones = [
                ordered(rng.normal(peaks, 0.05 * (rank + 1)))
                for rank, peaks in enumerate(population[:_CLONED])
            ]
            survivors = ranked(population + clones)[: _POPULATION - _REPLACED]
            population = ranked(survivors + fresh(_REPLACED))
        return population[0]
