"""Means, intervals, tests and ranks of one case's episodes, all from one procedure.

Every pair of policies gets a t test, paired by seed, and Holm's correction covers all the pairs.
Ranks, ties, p values and the intervals of differences are read from those same tests.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special, stats

from wsn_gym.core.showing import Column
from wsn_gym.jit.rows import Array

ALPHA = 0.05
FEWEST_TESTED_SEEDS = 3  # two seeds cannot tell even 400 rounds from 60


class Estimate(NamedTuple):
    """A mean, and a (standard error, degrees of freedom) for each source of chance.

    The sources are the seeds and, for a policy with several, its training runs. The less certain
    one decides.
    """

    mean: float
    errors: list[tuple[float, float]]

    def half_width(self, alpha: float = ALPHA) -> float:
        widths = [-error * special.stdtrit(df, alpha / 2) for error, df in self.errors]
        return float(max(widths, default=np.nan))

    def p_value(self) -> float:
        """Of the hypothesis that the true mean is 0."""
        sizes = [(abs(self.mean) / error if error else np.inf, df) for error, df in self.errors]
        return float(max(2 * special.stdtr(df, -t) for t, df in sizes)) if self.mean else 1.0


def estimate(values: Array, minus: Array | None = None) -> Estimate:
    """The mean of (runs, seeds) values, or of their difference from others on the same seeds."""
    by_seed = values.mean(axis=0) - (0 if minus is None else minus.mean(axis=0))
    by_run = [part.mean(axis=1) for part in (values, minus) if part is not None]
    errors = [_error([by_seed]), _error(by_run)]
    return Estimate(float(by_seed.mean()), [error for error in errors if error])


def _error(samples: list[Array]) -> tuple[float, float] | None:
    """Of the sum of independent samples' means, with Welch's degrees of freedom."""
    parts = [(one.var(ddof=1) / len(one), len(one) - 1) for one in samples if len(one) > 1]
    if not parts:
        return None
    variance = sum(part for part, _ in parts)
    if not variance:
        return 0.0, parts[0][1]
    return variance**0.5, 1 / sum((part / variance) ** 2 / df for part, df in parts)


def by_run_and_seed(episodes: pd.DataFrame, metric: str) -> Array:
    """(runs, seeds) values of one policy, on the seeds in which every run has one."""
    table = episodes.pivot(index="spec", columns="seed", values=metric)
    return table.dropna(axis=1).to_numpy(float)


def interval(episodes: pd.DataFrame, metric: str) -> float:
    """Half of the 95% interval of one policy's mean; NaN for a single value."""
    values = by_run_and_seed(episodes, metric)
    return estimate(values).half_width() if values.size else np.nan


def holm(p_values: Any) -> tuple[Array, Array]:
    """Holm's corrected p values, and the level at which his procedure tested each.

    An interval at that level leaves out 0 exactly if the corrected p is below `ALPHA`.
    """
    p = np.asarray(p_values, float)
    order, remaining = p.argsort(), np.arange(len(p), 0, -1)
    corrected, levels = np.empty_like(p), np.empty_like(p)
    corrected[order] = np.maximum.accumulate(p[order] * remaining).clip(max=1)
    levels[order] = ALPHA / np.maximum(remaining, (corrected >= ALPHA).sum())
    return corrected, levels


class Difference(NamedTuple):
    """One policy's score less another's. With too few seeds for a test, only `mean` is known."""

    mean: float
    half_width: float = np.nan
    effect_size: float = np.nan
    p_value: float = np.nan


class Comparison:
    """All pairs of the policies in some episodes."""

    def __init__(self, episodes: pd.DataFrame, metric: str = "score") -> None:
        groups = episodes.groupby("policy", sort=False)
        self._scores = {label: by_run_and_seed(own, metric) for label, own in groups}
        self.tested = episodes["seed"].nunique() >= FEWEST_TESTED_SEEDS
        pairs = list(itertools.combinations(self._scores, 2))
        gaps = [estimate(self._scores[a], self._scores[b]) for a, b in pairs]
        self._differences = {pair: Difference(g.mean) for pair, g in zip(pairs, gaps, strict=True)}
        if self.tested:
            p_values, levels = holm([gap.p_value() for gap in gaps])
            for pair, gap, p, level in zip(pairs, gaps, p_values, levels, strict=True):
                spread = gap.errors[0][0] * (gap.errors[0][1] + 1) ** 0.5
                effect = gap.mean / spread if spread else np.nan
                self._differences[pair] = Difference(gap.mean, gap.half_width(level), effect, p)

    def difference(self, label: str, against: str) -> Difference:
        if (label, against) in self._differences:
            return self._differences[label, against]
        found = self._differences[against, label]
        return found._replace(mean=0 - found.mean, effect_size=0 - found.effect_size)

    def told_apart(self, a: str, b: str) -> bool:
        found = self.difference(a, b)
        return bool(found.p_value < ALPHA if self.tested else found.mean)

    def ranks(self, best_first: Sequence[str], outlived: Any) -> list[int]:
        """A policy shares a rank only if it cannot be told from any of those that hold it.

        One that always `outlived` the time limit shares no rank with one that died.
        """
        ranks: list[int] = []
        for k, label in enumerate(best_first):
            holders = best_first[ranks[-1] - 1 : k] if k else []
            apart = any(
                self.told_apart(label, h) or outlived[label] != outlived[h] for h in holders
            )
            ranks.append(k + 1 if apart or not k else ranks[-1])
        return ranks

    def anova(self, labels: Sequence[str]) -> tuple[float, float] | None:
        """F and p of an ANOVA over these policies with seeds as blocks, where one can be made."""
        scores = np.array([self._scores[label].mean(axis=0) for label in labels])
        (n_policies, n_seeds), effects = scores.shape, scores.mean(axis=1) - scores.mean()
        residuals = scores - scores.mean(axis=0) - effects[:, None]
        if not self.tested or n_policies < 2 or np.allclose(residuals, 0, atol=1e-12):
            return None
        dfs = n_policies - 1, (n_policies - 1) * (n_seeds - 1)
        f = n_seeds * (effects**2).sum() / dfs[0] / ((residuals**2).sum() / dfs[1])
        return float(f), float(stats.f.sf(f, *dfs))


def with_ranked(episodes: pd.DataFrame, column: Column) -> pd.DataFrame:
    """Copy the metric that ranks to `ranked`. A death that never came counts as the last step."""
    values = episodes[column.metric]
    cut = column.settled_by == column.metric
    return episodes.assign(ranked=values.fillna(episodes["steps"]) if cut else values)


def summarise(
    columns: Sequence[Column],
    episodes: pd.DataFrame,
    comparison: Comparison,
    tracks: Sequence[str],
    lower_is_better: bool = False,
) -> pd.DataFrame:
    """A row for each policy, track by track, and best first within each. Oracles come last.

    The first column ranks, and its mean is `ranked`. A value that was cut off counts as it was at
    the time limit, so that mean is a floor. A policy that lacks some gets no rank.
    Beside each metric's mean stand `cut_<metric>`, the episodes that ended too early to tell it,
    and `known_<metric>`, those that have it. A lifetime also has its `interval_<metric>`.
    """
    rows, episodes = {}, with_ranked(episodes, columns[0])
    for label, own in episodes.groupby("policy", sort=False):
        tags = own["tags"].iloc[0].split()
        row = {
            "track": own["track"].iloc[0],
            "oracle": "oracle" in tags,
            "tags": tags,
            "ran_under": "; ".join(filter(None, own["ran_under"].unique())),
            "episodes": len(own),
            "runs": own["spec"].nunique(),
            "interval": interval(own, "ranked"),
            "ranked": own["ranked"].mean(skipna=False),
            "decision_us": own["decision_us"].median(),  # a pause to collect garbage is no part
        }
        for column in columns:
            name = column.metric
            cut = int(own[column.settled_by].isna().sum()) if column.settled_by else 0
            row[name] = np.nan if cut and name != "score" else own[name].mean()
            row |= {f"cut_{name}": cut, f"known_{name}": own[name].count()}
            if column.settled_by:
                row[f"interval_{name}"] = interval(own, name)
        if "bound" in own:
            row["of_bound"] = (own["score"] / own["bound"]).mean()
        rows[label] = row | {"cut_ranked": row[f"cut_{columns[0].metric}"]}
        rows[label]["outlived"] = rows[label]["cut_ranked"] == len(own)
    table = pd.DataFrame.from_dict(rows, orient="index")
    table["place"] = table["track"].map(tracks.index)
    table = table.sort_values(
        ["place", "oracle", "ranked", "outlived"], ascending=[True, True, *[lower_is_better] * 2]
    )
    table["rank"] = np.nan
    for _, track in table[~table["oracle"] & table["ranked"].notna()].groupby("track"):
        table.loc[track.index, "rank"] = comparison.ranks(list(track.index), track["outlived"])
    return table
