"""A data file, or a folder of them, as one table with plain column names."""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from pathlib import Path

import pandas as pd

from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.files import decode
from wsn_gym.inputs.numbers import is_number, read_numbers

_SUFFIXES = {".csv", ".tsv", ".txt", ".gz", ".parquet"}
_SEPARATORS, _HEAD_LINES = ";\t,| ", 50


def plain(name: object) -> str:
    """` Who CH` and `who_ch` are one name."""
    return re.sub(r"\W+", "_", str(name).strip().lower()).strip("_")


def data_files(path: Path) -> list[Path]:
    files = (
        sorted(p for p in path.iterdir() if p.suffix.lower() in _SUFFIXES)
        if path.is_dir()
        else [path]
    )
    if not files or not files[0].is_file():
        raise InputError(f"There is no data file at {path}.")
    return files


def read_file(path: Path) -> pd.DataFrame:
    """Indexed by line. A file with no header has the columns `column_1`, `column_2` and so on."""
    try:
        table = pd.read_parquet(path) if path.suffix.lower() == ".parquet" else _read_text(path)
    except (ValueError, OSError, EOFError, zlib.error, csv.Error) as error:
        raise InputError(f"{path} cannot be read: {error}") from None
    table.columns = [plain(name) for name in table.columns]
    if table.columns.has_duplicates:
        raise InputError(
            f"{path} has two columns named {table.columns[table.columns.duplicated()][0]!r}."
        )
    return table


def _read_text(path: Path) -> pd.DataFrame:
    content = (
        gzip.decompress(path.read_bytes()) if path.suffix.lower() == ".gz" else path.read_bytes()
    )
    if not (text := decode(content)):
        raise ValueError("it is empty, or not text")
    head = text[:1_000_000].splitlines()[:_HEAD_LINES]
    separator = next(
        (s for s in _SEPARATORS if sum(s in line for line in head) > sum(map(bool, head)) / 2), ","
    )
    rows = [[cell for cell in row if cell.strip()] for row in csv.reader(head, delimiter=separator)]
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0]
    least = min(width, max(width - 1, 2))  # more than a title; an index column may have no name
    first = next(k for k, row in enumerate(rows) if len(row) >= least)
    named = not any(re.fullmatch(r"[-+.,\d]+", cell.strip()) for cell in rows[first])
    options = {
        "skipinitialspace": True,
        "skip_blank_lines": False,
        "low_memory": False,
        "index_col": False,
    }
    table = pd.read_csv(
        io.StringIO(text, None),
        sep=separator,
        skiprows=first,
        header=0 if named else None,
        keep_default_na=False,
        na_values=["", "NA", "NaN", "nan"],
        **options,
    )
    table.index += first + 1 + named
    table = table.dropna(how="all").apply(_tidy, separator=separator)
    return table if named else table.rename(columns=lambda k: f"column_{k + 1}")


def _tidy(column: pd.Series, separator: str) -> pd.Series:
    """Stray spaces go, and numbers with decimal commas or grouped thousands are read."""
    if pd.api.types.is_numeric_dtype(column):
        return column
    codes, texts = pd.factorize(column)
    values = pd.Series(texts).astype(str).str.strip().replace("", None).dropna()
    if all(map(is_number, values)):
        lines = column.index.to_series().groupby(codes).first()[values.index]
        cells = list(zip(lines, values, strict=True))
        values = pd.Series(read_numbers(cells, separator), values.index, float)
    return values.reindex(codes).set_axis(column.index)
