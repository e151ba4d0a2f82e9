"""Measured sunlight from a table, with a row for each moment."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from wsn_gym.inputs.errors import InputError, naming
from wsn_gym.inputs.formats import read_table_text, refuse_other_formats
from wsn_gym.inputs.numbers import is_number, read_numbers, share_of_numbers
from wsn_gym.inputs.tables import Table, parse_table

_FORMATS = "CSV, TSV and space-separated text"
_MOST_ROWS = 1_000_000
_SUNLIGHT = re.compile(
    r"(?i)ghi|irradia|radiation|solar|sun|light|lux|harvest|w/m|power|energy|value"
)
_TIME = re.compile(r"(?i)\s*(t|(date_?)?time\w*|date|steps?|rounds?|hours?|minutes?|seconds?)\b")
_NOISE_SHARE = 0.02  # of the brightest value; a sensor reads slightly below 0 at night


def read_sunlight(path: Path) -> list[float]:
    """The values, in the file's own unit."""
    text = read_table_text(path, _FORMATS)
    with naming(f"Sunlight file {path}"):
        refuse_other_formats(text, _FORMATS)
        if (n_lines := text.count("\n")) > 2 * _MOST_ROWS:
            raise InputError(f"it has {n_lines:,} lines, and the limit is {_MOST_ROWS:,} rows.")
        table = parse_table(text, _is_header)
        column, clocks = _columns(table)
        values = read_numbers(table.cells[[column]], table.separator)[column]
        wrong = ~(values >= -_NOISE_SHARE * values.max())
        for line in values.index[wrong][:1]:
            found = repr(table.cells[column][line]) if table.cells[column][line] else "missing"
            raise InputError(f"line {line}: the sunlight is {found}. It must be 0 or more.")
        if len(clocks) == 1:
            _refuse_gaps(table.cells[clocks[0]], table.separator)
        return list(values.clip(lower=0))


def _is_header(cells: list[str]) -> bool:
    return (
        any(map(_SUNLIGHT.search, cells))
        and any(map(_TIME.match, cells))
        and not any(map(is_number, cells))
    )


def _columns(table: Table) -> tuple[int, list[int]]:
    """That of the sunlight, and those that tell the time."""
    names = dict(enumerate(table.header.cells)) if table.header else {}
    used = [k for k, cells in table.cells.items() if (cells != "").any()]
    clocks = [k for k in used if _TIME.match(names.get(k, ""))]
    numeric = [k for k in used if k not in clocks and share_of_numbers(table.cells[k]) > 0.5]
    chosen = [k for k in numeric if not names or _SUNLIGHT.search(names[k])]
    if len(chosen) != 1:
        found = [names.get(k, f"column {k + 1}") for k in chosen]
        raise InputError(
            f"{f'each of {found}' if found else 'no column'} could be the sunlight. Keep one, "
            "and name the columns time and sunlight."
        )
    return chosen[0], clocks


def _refuse_gaps(cells: pd.Series, separator: str) -> None:
    """A missing row would shift all later days. Only numbers and ISO times can be checked."""
    times = read_numbers(cells.to_frame(), separator).iloc[:, 0]
    if times.isna().any():
        stamps = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        times = (stamps - stamps.iloc[0]).dt.total_seconds()
    gaps = times.diff().iloc[1:]
    # A clock of hours or of dates starts again, or repeats itself, and so tells nothing.
    if len(gaps) and (usual := gaps.median()) != 0 and not (times.duplicated().mean() > 0.2):
        for line in gaps.index[(np.abs(gaps - usual) > 0.5 * abs(usual)) | (gaps < 0)][:1]:
            raise InputError(f"line {line} breaks the even rise of the times. Fill or sort them.")
