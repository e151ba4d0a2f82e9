"""Labelled rows, their windows and their splits."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsn_gym.detectors.public import label_text, recognise
from wsn_gym.detectors.reading import data_files, plain, read_file
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.jit.rows import Array

FORMAT_VERSION = 1
PARTS, _SHARES = ("train", "validation", "test"), (0.7, 0.15, 0.15)
_IDENTIFIER = re.compile(
    r"(.*_)?(id|ip|mac|addr|address)|id_.*|unnamed.*|.*(dodag|doag|instance|node)_?id.*|"
    r"label|run|node|step|seed|index|no|time|timestamp|date|datetime|second|format_version|"
    r"source|destination|src|dst|from|to|who_ch|difficulty|"
)
_MAX_CATEGORIES, _MIN_GROUPS = 100, 10


@dataclass
class Data:
    """Rows in order of run, node and step. One with no label serves only as history."""

    table: pd.DataFrame
    digest: str

    @classmethod
    def read(cls, path: Path, label: str | None = None) -> "Data":
        """In a folder, each file is a run."""
        tables, digest = [], hashlib.sha256(repr(label).encode())
        for file in data_files(path):
            digest.update(file.read_bytes())
            table = read_file(file)
            try:
                table = _labelled(table, label)
            except InputError as error:
                raise InputError(f"{file}: {error}") from None
            if len(table):
                tables.append(
                    table.assign(
                        run=file.name + table.get("run", pd.Series("", table.index)).astype(str)
                    )
                    if path.is_dir()
                    else table
                )
        if not tables:
            raise InputError(f"{path} has no labelled rows.")
        return cls.of(pd.concat(tables), digest.hexdigest())

    @classmethod
    def of(cls, table: pd.DataFrame, digest: str) -> "Data":
        if {"node", "step"} <= set(table):
            table = table.sort_values(
                [name for name in ("run", "node", "step") if name in table], kind="stable"
            )
        return cls(table, digest)

    def __post_init__(self) -> None:
        table, rows = self.table, np.arange(len(self.table))
        self.sequential = {"node", "step"} <= set(table)
        self.labelled = np.flatnonzero(table["label"].notna())
        self._first = rows
        if self.sequential:
            self._first = (
                rows
                - table.groupby([n for n in ("run", "node") if n in table], dropna=False)
                .cumcount()
                .to_numpy()
            )

    def feature_names(self) -> list[str]:
        """Every column but identifiers, which include text with very many values."""
        names = [name for name in self.table if not _IDENTIFIER.fullmatch(name)]
        return [
            n for n in names if not self._is_text(n) or self.table[n].nunique() <= _MAX_CATEGORIES
        ]

    def _is_text(self, name: str) -> bool:
        column = self.table[name]
        if pd.api.types.is_numeric_dtype(column):
            return False
        return bool(pd.to_numeric(column.dropna()[:10_000], errors="coerce").notna().mean() < 0.5)

    def categories(self, names: Sequence[str], rows: Array) -> dict[str, list[str]]:
        """Each text column's values in these rows, commonest first."""
        texts = {
            name: label_text(self.table[name].iloc[rows]) for name in names if self._is_text(name)
        }
        return {name: column.value_counts().index.tolist() for name, column in texts.items()}

    def values(self, names: Sequence[str], categories: dict[str, list[str]]) -> Array:
        """(rows, names). Text is coded from 1; an empty cell, or text not seen before, is 0."""
        values = np.empty((len(self.table), len(names)), np.float32)
        for k, name in enumerate(map(plain, names)):
            if name not in self.table:
                raise InputError(f"The data has no column {name!r}, which the detector reads.")
            column = self.table[name]
            if name in categories:
                values[:, k] = pd.Index(categories[name]).get_indexer(label_text(column)) + 1
                continue
            values[:, k] = pd.to_numeric(column, errors="coerce").where(column.notna(), 0)
            if not (finite := np.isfinite(values[:, k])).all():
                row = finite.argmin()
                raise InputError(
                    f"Row {column.index[row]}: {name} is {str(column.iloc[row])!r}, not a number."
                )
        return values

    def windows(self, values: Array, rows: Array, window: int, blank: Any = 0.0) -> Array:
        """(rows, window, columns), made when needed. Before a node's first row it is `blank`."""
        back = rows[:, None] + np.arange(1 - window, 1)
        gathered = values[back.clip(0)]
        gathered[back < self._first[rows, None]] = blank
        return gathered

    def classes(self) -> list[str]:
        counts = label_text(self.table["label"]).value_counts()
        if len(counts) < 2:
            raise InputError(
                f"The data has a single class, {counts.index[0]!r}: there is nothing to tell apart."
            )
        if len(counts) > _MAX_CATEGORIES:
            raise InputError(f"The label has {len(counts):,} values, so it is not a class.")
        return sorted(counts.index, key=lambda name: (name not in ("normal", "delivered"), name))

    def targets(self, classes: Sequence[str] | None) -> Array:
        """Each row's class as an index, or with no classes its label as a number."""
        labels = self.table["label"]
        found = (
            pd.to_numeric(labels, errors="coerce").to_numpy(float)
            if classes is None
            else pd.Index(map(str.lower, classes)).get_indexer(label_text(labels))
        )
        bad = labels.notna().to_numpy() & (np.isnan(found) if classes is None else found < 0)
        if bad.any():
            raise unknown("label", labels[bad].iloc[0], classes or ["a number"])
        return found

    def split(self, seed: int, classify: bool) -> tuple[dict[str, Array], str]:
        """Labelled rows for each part, and what was kept apart: runs, else nodes, else rows."""
        table = self.table.iloc[self.labelled]
        for keys in (["run"], [n for n in ("run", "node") if n in table], []):
            groups = np.arange(len(table))
            if keys and set(keys) <= set(table):
                groups = table.groupby(keys, dropna=False).ngroup().to_numpy()
            if not keys or (set(keys) <= set(table) and groups.max() + 1 >= _MIN_GROUPS):
                break
        # Groups are dealt within their rarest class, so that every part gets some of each.
        rarity = table.groupby("label")["label"].transform("size") if classify else 0 * groups
        strata = pd.Series(np.asarray(rarity)).groupby(groups).min()
        shuffled = strata.sample(frac=1, random_state=seed).groupby(strata)
        place = ((shuffled.cumcount() + 0.5) / shuffled.transform("size")).sort_index().to_numpy()
        part = np.searchsorted(np.cumsum(_SHARES), place)[groups]
        parts = {name: self.labelled[part == k] for k, name in enumerate(PARTS)}
        if not all(map(len, parts.values())):
            raise InputError(f"{len(table)} labelled rows are too few to split three ways.")
        return parts, (keys or ["row"])[-1]


def _labelled(table: pd.DataFrame, label: str | None) -> pd.DataFrame:
    if "format_version" in table and table["format_version"].max() > FORMAT_VERSION:
        raise InputError("its format needs a newer wsn-gym.")
    if label is not None and plain(label) not in table:
        raise unknown("label column", label, table.columns)
    if label is None or plain(label) in ("label", "attack_type"):
        table = recognise(table)
    if label is not None and plain(label) in table:
        table = table.drop(
            columns=["label"] if "label" in table and plain(label) != "label" else []
        ).rename(columns={plain(label): "label"})
    if len(table) and "label" not in table:
        raise InputError("no column is named 'label'. Name the label's column with --label.")
    return table[:0] if not len(table) or table["label"].isna().all() else table
