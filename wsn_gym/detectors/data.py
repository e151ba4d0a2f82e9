"""Labelled rows, and their windows."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wsn_gym.detectors.labels import harmless, label_text
from wsn_gym.detectors.tables import public
from wsn_gym.detectors.tables.features import MAX_CATEGORIES, is_text, why_left_out
from wsn_gym.detectors.tables.reading import data_files, plain, read_file
from wsn_gym.inputs.errors import InputError, naming, unknown
from wsn_gym.jit.rows import Array

FORMAT_VERSION = 1


@dataclass
class Data:
    """Rows in order of run, node and step. One with no label serves only as history."""

    table: pd.DataFrame
    digest: str

    @classmethod
    def read(
        cls, path: Path, label: str | None = None, class_names: Mapping[str, str] | None = None
    ) -> Data:
        """In a folder, each file is a run. `class_names` gives some labels other names."""
        tables: dict[Path, pd.DataFrame] = {}
        files: dict[str, Path] = {}  # by their digests
        for file in data_files(path):
            table = read_file(file, label)
            with naming(file):
                table = _labelled(table, label)
            if len(table):
                twin = files.setdefault(hashlib.sha256(file.read_bytes()).hexdigest(), file)
                if twin != file:
                    raise InputError(f"{file} is a copy of {twin}. Take one of them out.")
                tables[file] = _as_run(table, file.name) if path.is_dir() else table
        if not tables:
            raise InputError(f"{path} has no labelled rows.")
        _refuse_other_columns(tables)
        table = _renamed(pd.concat(tables.values()), class_names or {})
        return cls.of(
            table, hashlib.sha256(repr((label, class_names, *files)).encode()).hexdigest()
        )

    @classmethod
    def of(cls, table: pd.DataFrame, digest: str) -> Data:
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

    def left_out(self) -> dict[str, str]:
        """The columns that are not features, each with the reason."""
        names = (name for name in self.table if name != "label")
        reasons = {name: why_left_out(self.table, name, self.sequential) for name in names}
        return {name: reason for name, reason in reasons.items() if reason}

    def feature_names(self) -> list[str]:
        left_out = {"label", *self.left_out()}
        return [name for name in self.table if name not in left_out]

    def categories(self, names: Sequence[str], rows: Array) -> dict[str, list[str]]:
        """Each text column's values in these rows, commonest first."""
        texts = {
            name: label_text(self.table[name].iloc[rows])
            for name in names
            if is_text(self.table[name])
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
                values[:, k] = _indices(column, categories[name]) + 1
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

    def last_scored(self, rows: Array, stride: int) -> Array:
        """For each row, the one whose result a detector with that stride would be showing."""
        return rows - (rows - self._first[rows]) % stride

    def classes(self) -> list[str]:
        """In alphabetical order, after any that is spelt as harmless."""
        counts = label_text(self.table["label"]).value_counts()
        if len(counts) < 2:
            raise InputError(
                f"The data has a single class, {counts.index[0]!r}: there is nothing to tell apart."
            )
        if len(counts) > MAX_CATEGORIES:
            raise InputError(f"The label has {len(counts):,} values, so it is not a class.")
        return sorted(counts.index, key=lambda name: (not harmless([name]), name))

    def find_label(self, given: str, classes: Sequence[str] | None) -> str:
        """A label that the user typed, as the data has it."""
        if not given:
            return ""
        if classes is None:
            raise InputError("A forecast has no classes, so leave out --normal.")
        if (label := label_text(pd.Series([given])).iloc[0]) not in classes:
            raise unknown("label", given, classes)
        return str(label)

    def targets(self, classes: Sequence[str] | None, aliases: Mapping[str, str] = {}) -> Array:
        """Each row's class as an index, or with no classes its label as a number."""
        labels = self.table["label"]
        labels = label_text(labels).replace(dict(aliases)) if aliases else labels
        found = (
            pd.to_numeric(labels, errors="coerce").to_numpy(float)
            if classes is None
            else _indices(labels, classes)
        )
        bad = labels.notna().to_numpy() & (np.isnan(found) if classes is None else found < 0)
        if bad.any():
            error = unknown("label", label_text(labels[bad]).iloc[0], classes or ["a number"])
            raise InputError(
                f"{error} --class-name LABEL=NAME renames a label." if classes else error
            )
        return found


def _indices(texts: pd.Series, known: Sequence[str]) -> Array:
    """Where each text stands among the known ones, however either is spelt; -1 if nowhere."""
    places = {name: k for k, name in enumerate(label_text(pd.Series(known, dtype=str)))}
    return label_text(texts).map(places).fillna(-1).to_numpy(int)


def public_name(path: Path) -> str:
    """The name of the public data set in a file or folder, or nothing if it is not known."""
    table = read_file(data_files(path)[0], None)
    return public.name_of(table.rename(columns=public.known_names(table)))


def _labelled(table: pd.DataFrame, label: str | None) -> pd.DataFrame:
    """The table with its label in the column `label`, or no rows if it has no labels."""
    if "format_version" in table:
        if table["format_version"].max() > FORMAT_VERSION:
            raise InputError("its format needs a newer wsn-gym.")
        table = table.assign(seed=table.get("run"))  # in our own data sets, a run is its seed
    names = public.known_names(table)
    table = table.rename(columns=names)
    chosen = public.usual_label(table) if label is None else names.get(plain(label), plain(label))
    if chosen not in table:
        if public.lacks_labels(table) and chosen == "label":
            return table[:0]
        if label is not None:
            raise unknown("label column", label, table.columns)
        raise InputError("no column is named 'label'. Name the label's column with --label.")
    table = table.drop(columns=list({"label"} & set(table) - {chosen}))
    table = public.arranged(table.rename(columns={chosen: "label"}))
    return table[:0] if table["label"].isna().all() else table


def _as_run(table: pd.DataFrame, name: str) -> pd.DataFrame:
    return table.assign(run=name + table.get("run", pd.Series("", table.index)).astype(str))


def _refuse_other_columns(tables: dict[Path, pd.DataFrame]) -> None:
    """A column that only some files have would tell which file a row is from."""
    (first, columns), *others = ((file, set(table)) for file, table in tables.items())
    for file, own in others:
        if differing := sorted(own ^ columns):
            raise InputError(f"Only one of {first} and {file} has the column {differing[0]!r}.")


def _renamed(table: pd.DataFrame, class_names: Mapping[str, str]) -> pd.DataFrame:
    if not class_names:
        return table
    labels, old = label_text(table["label"]), label_text(pd.Series([*class_names]))
    for name in set(old) - set(labels.dropna()):
        raise unknown("label", name, labels.dropna().unique())
    return table.assign(label=labels.replace(dict(zip(old, class_names.values(), strict=True))))
