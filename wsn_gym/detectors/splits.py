"""Splitting data for training, and knowing the training rows when they come back."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from safetensors.numpy import load_file, save_file

from wsn_gym.detectors.catalogue import KINDS, SIMULATED, TRAINING_RUNS
from wsn_gym.detectors.data import Data
from wsn_gym.detectors.learners.scaling import Scaler
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.storage import reading
from wsn_gym.jit.rows import Array
from wsn_gym.physics.streams import fold

PARTS, _SHARES = ("train", "validation", "test"), (0.7, 0.15, 0.15)
_FEWEST_GROUPS, _FEWEST_DISTINCT_ROWS, _SAMPLE_ROWS = 10, 100, 100_000
Parts = dict[str, Array]


def split(data: Data, seed: int, classify: bool, values: Array | None = None) -> tuple[Parts, str]:
    """Labelled rows for each part, and what was kept apart: runs, else nodes, else rows.

    Rows with equal `values` go to the same part, unless few rows differ at all.
    """
    table, groups, kept_apart = data.table.iloc[data.labelled], None, "row"
    for keys in ["run"], [name for name in ("run", "node") if name in table]:
        if groups is None and keys and set(keys) <= set(table):
            found = table.groupby(keys, dropna=False).ngroup().to_numpy()
            if found.max() + 1 >= _FEWEST_GROUPS:
                groups, kept_apart = found, keys[-1]
    if groups is None:
        groups = np.arange(len(table))
        if values is not None:
            copies = pd.factorize(row_hashes(values[data.labelled]))[0]
            groups = copies if copies.max() + 1 >= _FEWEST_DISTINCT_ROWS else groups
    # Groups are dealt within their rarest class, so that every part gets some of each.
    rarity = table.groupby("label")["label"].transform("size") if classify else 0 * groups
    strata = pd.Series(np.asarray(rarity)).groupby(groups).min()
    shuffled = strata.sample(frac=1, random_state=seed).groupby(strata)
    place = ((shuffled.cumcount() + 0.5) / shuffled.transform("size")).sort_index().to_numpy()
    part = np.searchsorted(np.cumsum(_SHARES), place)[groups]
    parts = {name: data.labelled[part == k] for k, name in enumerate(PARTS)}
    if not all(map(len, parts.values())):
        raise InputError(f"{len(table)} labelled rows are too few to split three ways.")
    return parts, kept_apart


def scaler_rows(parts: Parts, rng: np.random.Generator) -> Array:
    """The training rows on which the scaler is fitted and features are selected."""
    return rng.permutation(parts["train"])[:_SAMPLE_ROWS]


def row_hashes(values: Array) -> Array:
    """(rows,) from float32 (rows, columns), however the file that held them was saved."""
    hashes: Any = np.zeros(len(values), np.uint64)
    for column in values.T:
        hashes = fold(hashes, (column + np.float32(0)).view(np.uint32))  # -0 becomes 0
    return hashes


class SeenRows(NamedTuple):
    """A hash of each labelled row of a detector's data, and whether it was kept for the test."""

    hashes: Array
    in_test: Array

    @classmethod
    def of(cls, data: Data, inputs: Array, parts: Parts) -> SeenRows:
        return cls(row_hashes(inputs[data.labelled]), np.isin(data.labelled, parts["test"]))

    def save(self, path: Path) -> None:
        save_file(self._asdict(), path)

    @classmethod
    def load(cls, path: Path) -> SeenRows:
        with reading(path):
            return cls(**load_file(path))

    def learned_among(self, hashes: Array) -> Array:
        """Which of some rows it learned from. None, if no more match than would by chance.

        Its own test part shows how often a new row happens to equal a training row.
        """
        learned = self.hashes[~self.in_test]
        matches, by_chance = np.isin(hashes, learned), np.isin(self.hashes[self.in_test], learned)
        chance = by_chance.mean()
        spread = np.sqrt(chance * (1 - chance) * (1 / len(hashes) + 1 / len(by_chance)))
        shuffled = np.array_equal(np.sort(hashes), np.sort(self.hashes))
        return matches & (shuffled or matches.mean() > chance + 4 * spread)


def rows_to_score(detector: Any, data: Data, inputs: Array) -> tuple[Array, str]:
    """The labelled rows from which the detector did not learn, and those rows in words."""
    notes, rows = getattr(detector, "notes", {}), data.labelled
    test_part, learned = (
        f"the test part, split by {notes.get('split_by')}",
        np.zeros(len(rows), bool),
    )
    if seen := getattr(detector, "seen_rows", None):
        if np.array_equal(hashes := row_hashes(inputs[rows]), seen.hashes):
            return rows[seen.in_test], test_part
        learned = seen.learned_among(hashes)
    elif "split_by" in notes:
        if parts := _parts_that_give_its_scaler(detector, data, inputs):
            return parts["test"], test_part
        if notes["data_sha256"] == SIMULATED and "seed" in data.table:
            learned = data.table["seed"].iloc[rows].isin(TRAINING_RUNS).to_numpy()
    if learned.all():
        raise InputError(
            f"The detector {detector.name!r} was trained on these rows or runs, so they are no "
            f"test. Use other data, such as that of wsn-gym dataset --seed {len(TRAINING_RUNS)}."
        )
    others = f"all but the {learned.sum():,} rows that it was trained on"
    return rows[~learned], others if learned.any() else "all rows"


def _parts_that_give_its_scaler(detector: Any, data: Data, inputs: Array) -> Parts | None:
    """For a detector that keeps no list of rows. Only its own data gives its scaler again."""
    seed = detector.notes["seed"]
    try:
        parts = split(data, seed, not detector.target)[0]
    except InputError:
        return None
    rows = scaler_rows(parts, np.random.default_rng(seed))
    scaler = Scaler.fit(inputs[rows], KINDS[detector.name].scaling)
    return parts if np.allclose(scaler, detector.scaler, rtol=1e-5, atol=1e-9) else None
