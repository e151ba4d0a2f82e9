"""Node positions from a table that a person or a spreadsheet saved."""

import csv
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.files import read_text
from wsn_gym.inputs.numbers import is_number, read_numbers
from wsn_gym.physics.topology import MAX_NODES

_SEPARATORS = "\t;,| "
_X_WORDS = {"x", "posx", "xpos", "xcoord", "east", "easting"}
_Y_WORDS = {"y", "posy", "ypos", "ycoord", "north", "northing"}
_DEGREE_WORD = re.compile(r"(gps)?(lat|lon|long|lng|latitud\w*|longitud\w*)|deg|degrees?|°")
_OTHER_UNITS = {"km", "cm", "mm", "ft", "feet", "mi", "miles", "px"}
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # but not a spreadsheet's error, such as #DIV/0!
_SUMMARY = re.compile(r"((grand|sub) ?)?totals?:?|(sum|mean|average):?", re.IGNORECASE)
_ADD_HEADER = "Add a header row that names the columns x and y, in metres."


class _Line(NamedTuple):
    number: int
    cells: list[str]


def read_layout(path: Path) -> list[tuple[float, float]]:
    """The x and y of each node in a CSV, TSV or space-separated file, in metres."""
    texts = read_text(path).replace("\N{MINUS SIGN}", "-").splitlines()
    try:
        separator = max(_SEPARATORS, key=lambda each: _digits_read(_split(texts[:200], each)))
        preamble, rows = _find_rows(_split(texts, separator))
        if len(rows) > MAX_NODES:
            raise InputError(f"it has {len(rows):,} rows, and the limit is {MAX_NODES:,} nodes.")
        columns = _named_columns(preamble, rows, separator) or _unnamed_columns(rows)
        return _points(rows, columns, separator)
    except (InputError, csv.Error) as error:
        raise InputError(f"Layout file {path}: {error}") from None


def _split(texts: list[str], separator: str) -> list[_Line]:
    """The lines that hold anything, without their trailing empty cells."""
    if separator == " ":
        texts = [" ".join(text.split()) for text in texts]
    reader = csv.reader((f"{text}\n" for text in texts), delimiter=separator, skipinitialspace=True)
    lines = [_Line(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    for line in lines:
        while line.cells and not line.cells[-1]:
            line.cells.pop()
    return [line for line in lines if line.cells]


def _is_remark(line: _Line) -> bool:
    """A comment, or a row that sums up the others."""
    first = next(filter(None, line.cells))
    return bool(_COMMENT.match(first) or _SUMMARY.fullmatch(first))


def _numbers(line: _Line) -> list[str]:
    return [] if _is_remark(line) else [*filter(is_number, line.cells)]


def _digits_read(lines: list[_Line]) -> int:
    """The right separator is the one under which most of the text is pairs of numbers.

    `100 200` is no evidence of one number: the space may be the separator.
    """
    unspaced = ([cell for cell in _numbers(line) if " " not in cell] for line in lines)
    return sum(len("".join(cells)) for cells in unspaced if len(cells) > 1)


def _words(cell: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell)
    return set(re.findall(r"[^\W\d_]+|°", spaced.lower()))


def _axis_columns(line: _Line) -> tuple[list[int], list[int]]:
    words = [_words(cell) for cell in line.cells]
    x, y = ([k for k, cell in enumerate(words) if cell & axis] for axis in (_X_WORDS, _Y_WORDS))
    return [k for k in x if k not in y], [k for k in y if k not in x]


def _find_rows(lines: list[_Line]) -> tuple[list[_Line], list[_Line]]:
    """Separate titles and the header from the nodes' rows."""
    widths = Counter(len(line.cells) for line in lines if len(_numbers(line)) > 1)
    if not widths:
        raise InputError("no line holds two numbers. Each node needs a row with its x and y.")
    width = widths.most_common(1)[0][0]

    def is_row(line: _Line) -> bool:
        # A first row with a bad or missing value must not pass for a title.
        count, cells = len(_numbers(line)), len(line.cells)
        return count > 0 and cells > 1 and (cells == width or cells - count <= 1)

    start = next(k for k, line in enumerate(lines) if is_row(line))
    for k, line in enumerate(lines[: start + 20]):
        if all(_axis_columns(line)) and not _numbers(line):
            if k < start or not any(len(_numbers(earlier)) > 1 for earlier in lines[:k]):
                start = k + 1
            break
    else:
        if start and _numbers(lines[start - 1]) == lines[start - 1].cells:
            start -= 1
    return lines[:start], [line for line in lines[start:] if not _is_remark(line)]


def _named_columns(
    preamble: list[_Line], rows: list[_Line], separator: str
) -> tuple[int, int] | None:
    """The columns of x and y by the header, or None if there is no header."""
    for line in reversed(preamble):
        if separator == " ":  # "# x (m) y (m)" has two columns
            joined = re.sub(r" (?=[(\[])", "", " ".join(line.cells).lstrip("# "))
            line = _Line(line.number, joined.split(" "))
        x, y = _axis_columns(line)
        named = [line.cells[k] for k in x + y] if x and y else line.cells
        for cell in named:
            if len(line.cells) > 1 and any(map(_DEGREE_WORD.fullmatch, _words(cell))):
                raise InputError(
                    f"line {line.number}: the column {cell!r} is latitude or longitude, not "
                    "metres. Project the points (to UTM, say) and name the columns x and y."
                )
            if x and y and _words(cell) & _OTHER_UNITS:
                raise InputError(f"line {line.number}: the column {cell!r} is not in metres.")
        if x and y:
            if len(named) > 2:
                raise InputError(f"line {line.number}: several columns could be x and y: {named}.")
            _refuse_other_widths(rows, range(len(line.cells) + 1), "the header")
            return x[0], y[0]
    if preamble and separator != " " and len(preamble[-1].cells) == len(rows[0].cells):
        line = preamble[-1]
        if not _is_remark(line):
            raise InputError(f"line {line.number}: no x and y among {line.cells}. {_ADD_HEADER}")
    return None


def _refuse_other_widths(rows: list[_Line], allowed: range, source: str) -> None:
    for row in rows:
        if len(row.cells) not in allowed:
            raise InputError(
                f"line {row.number} has {len(row.cells)} values where {source} has "
                f"{allowed[-1]}: a value is missing or extra."
            )


def _unnamed_columns(rows: list[_Line]) -> tuple[int, int]:
    """With no header, rows are `x y`, `x y z`, or an id and then those."""
    width = max(2, Counter(len(row.cells) for row in rows).most_common(1)[0][0])
    _refuse_other_widths(rows, range(width, width + 1), "the table")
    if width == 2:
        return 0, 1
    firsts = [row.cells[0] for row in rows]
    numbers = [*filter(is_number, firsts)]
    if len(numbers) <= len(rows) // 2:
        return 1, 2
    if all(map(str.isdecimal, numbers)):
        ids = set(map(int, numbers))
        if len(ids) == len(rows) and max(ids) - min(ids) < 2 * len(rows) and width <= 4:
            return 1, 2
    elif width == 3:
        return 0, 1
    raise InputError(f"with {width} unnamed columns, x and y could be any of them. {_ADD_HEADER}")


def _points(
    rows: list[_Line], columns: tuple[int, int], separator: str
) -> list[tuple[float, float]]:
    cells = [
        (row.number, axis, row.cells[k] if k < len(row.cells) else "")
        for row in rows
        for axis, k in zip("xy", columns, strict=True)
    ]
    for number, axis, text in cells:
        if not is_number(text):
            problem = f"is {text!r}, which is not a number" if text else "is missing"
            raise InputError(f"line {number}: {axis} {problem}.")
    values = read_numbers([(number, text) for number, _, text in cells], separator)
    return list(zip(values[::2], values[1::2], strict=True))
