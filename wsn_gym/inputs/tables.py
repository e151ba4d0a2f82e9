"""The one reader of tables that a person or a spreadsheet saved: layouts, traces and data."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.numbers import is_number

TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_SEPARATORS = "\t;,| "
_HEAD_LINES, _CHUNK_LINES = 200, 20_000
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's error, such as #DIV/0!
_TOTAL = re.compile(r"((grand|sub)[ -]?)?totals?:?", re.IGNORECASE)
_STATISTIC = re.compile(r"(sum|mean|average):?", re.IGNORECASE)

IsHeader = Callable[[list[str]], bool]


class Line(NamedTuple):
    number: int
    cells: list[str]


@dataclass
class Table:
    """Cells as text, indexed by line number. An empty cell is ""."""

    titles: list[Line]  # the lines above the header
    header: Line | None
    cells: pd.DataFrame  # its columns are 0, 1, ...
    widths: pd.Series  # how many cells each line had, empty ones included
    separator: str

    def refuse_short_rows(self) -> None:
        """A line with too few cells was cut off, or has lost a value and shifted the others."""
        width = self.cells.shape[1]
        for line, count in self.widths[self.widths < width][:1].items():
            name = self.header and self.header.cells[count]
            subject = f"line {line}: {name} is missing. The line" if name else f"line {line}"
            raise InputError(f"{subject} has {count} values where the table has {width}.")


def parse_table(text: str, is_header: IsHeader) -> Table:
    """Find the separator, the header and the rows. Titles, comments and totals are left out.

    `is_header` knows a header by its names. Without one that it knows, the header is the line of
    words just above the rows, if that is as wide as they are.
    """
    try:
        separator = max(_SEPARATORS, key=lambda each: _fit(_head(text, each), each, is_header))
        titles, header, first_row = _find_header(_head(text, separator), separator, is_header)
        rows = (line for line in _lines(text, separator) if line.number >= first_row)
        cells, widths = _gather(rows, header, separator)
    except csv.Error as error:
        raise InputError(f"it cannot be split into cells ({error}). Is a quote unclosed?") from None
    table = Table(titles, header, cells, widths, separator)
    if separator == " ":
        table.refuse_short_rows()
    return table


def _lines(text: str, separator: str) -> Iterator[Line]:
    texts: Iterator[str] = io.StringIO(text, None)
    if separator == " ":
        texts = (re.sub("[ \t]+", " ", line).strip(" \n") + "\n" for line in texts)
    reader, number = csv.reader(texts, delimiter=separator, skipinitialspace=True), 1
    for cells in reader:
        yield Line(number, cells)
        number = reader.line_num + 1


def _trimmed(line: Line) -> Line:
    cells = [cell.strip() for cell in line.cells]
    while cells and not cells[-1]:
        cells.pop()
    return Line(line.number, cells)


def _head(text: str, separator: str) -> list[Line]:
    """The first lines that hold anything."""
    lines = map(_trimmed, _lines(text[:1_000_000], separator))
    try:
        return list(itertools.islice((line for line in lines if line.cells), _HEAD_LINES))
    except csv.Error:  # under the wrong separator, a quote may never close
        return []


def _numbers(line: Line) -> list[str]:
    first = next(filter(None, line.cells), "")
    is_remark = _COMMENT.match(first) or _TOTAL.fullmatch(first)
    return [] if is_remark else [*filter(is_number, line.cells)]


def _usual_width(lines: list[Line]) -> int:
    rows = [line for line in lines if _numbers(line) and len(line.cells) > 1] or lines
    widths = Counter(len(line.cells) for line in rows)
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _fit(lines: list[Line], separator: str, is_header: IsHeader) -> tuple[bool, int, int]:
    """The right separator gives a header as wide as the rows, and makes the most digits numbers.

    `100 200` is little evidence of one number, since the space may be the separator.
    """
    width, split = _usual_width(lines), [line for line in lines if len(line.cells) > 1]
    headers = (_as_header(line, separator) for line in split)
    numbers = (n for line in split for n in _numbers(line) if " " not in n or separator in ";|")
    return (
        any(len(cells) == width and is_header(cells) for cells in headers)
        and any(map(_numbers, split)),
        sum(map(str.isdigit, "".join(numbers))),
        len(split),
    )


def _as_header(line: Line, separator: str) -> list[str]:
    """A header may stand in a comment. Among spaces, `x (m)` is one name."""
    if separator == " ":
        return re.sub(r" (?=[(\[])", "\xa0", " ".join(line.cells).lstrip("#% ")).split(" ")
    first, *others = line.cells
    return [first.lstrip("# ") or first, *others]


def _find_header(
    lines: list[Line], separator: str, is_header: IsHeader
) -> tuple[list[Line], Line | None, int]:
    """The titles, the header and the number of the line on which the rows start."""
    width = _usual_width(lines)
    for k, line in enumerate(lines):
        readings = [_as_header(line, separator)]
        if len(line.cells) == 1:  # typed by hand, with another separator than the rows have
            split = [_as_header(own, s) for s in _SEPARATORS for own in _head(line.cells[0], s)]
            readings = [cells for cells in split if len(cells) == width]
        for cells in readings:
            if len(cells) > 1 and is_header(cells):
                return lines[:k], Line(line.number, cells), line.number + 1
        if len(line.cells) == width and len(_numbers(line)) > 1:
            break

    def is_row(line: Line) -> bool:
        # A first row with a bad or missing value must not pass for a title.
        count, cells = len(_numbers(line)), len(line.cells)
        return count > 0 and (count == cells or cells == width or 1 == cells - count < count)

    start = next((k for k, line in enumerate(lines) if is_row(line)), None)
    if start is None:
        raise InputError("no line holds two numbers.")
    above = lines[start - 1] if start else None
    # Among spaces, a short title has as many words as a narrow table has columns.
    may_be_title = above and separator == " " and not len(above.cells) == width > 4
    if (
        above
        and len(above.cells) >= width > 1
        and not (may_be_title or _COMMENT.match(above.cells[0]))
    ):
        return lines[: start - 1], above, above.number + 1
    return lines[:start], None, lines[start].number


def _gather(
    rows: Iterator[Line], header: Line | None, separator: str
) -> tuple[pd.DataFrame, pd.Series]:
    parts, widths = [], []
    while chunk := list(itertools.islice(rows, _CHUNK_LINES)):
        numbers, lines = zip(*chunk, strict=True)
        columns = enumerate(itertools.zip_longest(*lines, fillvalue=""))
        parts.append(pd.DataFrame({k: pd.array(column, TEXT) for k, column in columns}, numbers))
        widths.append(pd.Series([*map(len, lines)], numbers))
    cells = pd.concat(parts) if parts else pd.DataFrame()
    cells = _without_remarks(cells.astype(TEXT).fillna("").apply(lambda c: c.str.strip()), header)
    if cells.empty:
        raise InputError("it has no rows: no line holds two numbers.")
    _refuse_open_quotes(cells, separator)
    filled = ((cells != "") * (cells.columns + 1)).max(axis=1).astype(int)
    width = len(header.cells) if header else int(filled.mode().max())
    for line, count in filled[filled > width][:1].items():
        raise InputError(
            f"line {line} has {count} values where the {'header' if header else 'table'} has "
            f"{width}: a value is extra, or holds the separator."
        )
    cells = cells.reindex(columns=range(width), fill_value="").astype(TEXT)
    return cells, pd.concat(widths)[cells.index]


def _without_remarks(cells: pd.DataFrame, header: Line | None) -> pd.DataFrame:
    """Leave out empty lines, comments, totals, repeats of the header and a footer."""
    if cells.empty:
        return cells
    first = cells[0]
    for k in cells.columns[1:]:
        first = first.where(first != "", cells[k])
    remarks = [t for t in first.unique() if not t or _COMMENT.match(t) or _TOTAL.fullmatch(t)]
    dropped = first.isin(remarks)
    if header and len(header.cells) <= cells.shape[1]:
        dropped |= (cells.iloc[:, : len(header.cells)] == header.cells).all(axis=1)
    cells, first = cells[~dropped], first[~dropped]
    while len(cells) > 1:
        last, alone = first.iloc[-1], (cells.iloc[-1] != "").sum() == 1
        statistic = _STATISTIC.fullmatch(last) and (first == last).sum() == 1
        if not (statistic or (alone and re.search(r"[^\W\d]{2}\S* \S", last))):
            break
        cells, first = cells[:-1], first[:-1]
    return cells


def _refuse_open_quotes(cells: pd.DataFrame, separator: str) -> None:
    """A quoted note may span lines. One that holds whole rows was never closed."""
    for _, column in cells.items():
        for line, text in column[column.str.contains("\n", regex=False)].items():
            if any(part.count(separator) >= cells.shape[1] - 1 for part in text.split("\n")[1:]):
                raise InputError(f"line {line} opens a quote that it does not close.")
