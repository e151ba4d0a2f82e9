"""Node positions from a table, a GeoJSON file or a Cooja simulation."""

import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from wsn_gym.inputs.errors import InputError, naming
from wsn_gym.inputs.formats import read_table_text, refuse_other_formats
from wsn_gym.inputs.geography import SINK_NAME, project, read_geojson
from wsn_gym.inputs.numbers import is_number, read_numbers, share_of_numbers
from wsn_gym.inputs.tables import Table, parse_table

_FORMATS = "CSV, TSV, space-separated text, GeoJSON, and Cooja's .csc and positions.dat"
_X_WORDS = {"x", "posx", "xpos", "xcoord", "east", "easting"}
_Y_WORDS = {"y", "posy", "ypos", "ycoord", "north", "northing"}
_Z_WORDS = {"z", "posz", "zpos", "zcoord", "height", "alt", "altitude", "ele", "elev", "elevation"}
_LATITUDE, _LONGITUDE = (
    re.compile(r"(gps)?(lat|latitud\w*)"),
    re.compile(r"(gps)?(lon|long|lng|longitud\w*)"),
)
_DEGREES = re.compile(r"(gps)?(lat|lon|long|lng|latitud\w*|longitud\w*)|deg|degrees?|°")
_METRES = re.compile(r"m|met(er|re)s?")
_OTHER_UNITS = re.compile(
    r"[kcdm]m|(kilo|centi|milli)met(er|re)s?|ft|foot|feet|inch(es)?|yd|yards?|mi|miles?|px|pixels?"
)
_ID_NAME = re.compile(r"((node|mote|sensor)[ _]?)?id|node|mote|mac", re.IGNORECASE)
_ADD_HEADER = "Add a header row that names the columns x and y, in metres."
_NAME_DEGREES = "If they are degrees, name the columns latitude and longitude."


def read_layout(path: Path, most_nodes: int, sink: Any = None) -> dict[str, Any]:
    """The option `layout`, in metres. A file in degrees may also give `sink`."""
    text = read_table_text(path, _FORMATS)
    with naming(f"Layout file {path}"):
        if "<simconf" in text[:10_000]:
            return {"layout": _cooja_motes(text)}
        if re.match(r"\s*\{", text) and '"coordinates"' in text:
            return project(*read_geojson(text, most_nodes), sink)
        refuse_other_formats(text, _FORMATS)
        if (n_lines := len(re.findall(r"\d[^\r\n]*", text))) > 2 * most_nodes:
            raise InputError(f"it has {n_lines:,} rows, and the limit is {most_nodes:,} nodes.")
        return _read_points(parse_table(text, _is_header), sink)


def _cooja_motes(text: str) -> list[list[float]]:
    """Older versions of Cooja write `<x>` and `<y>`, and newer ones `<pos x= y=>`."""
    try:
        points = []
        for mote in ElementTree.fromstring(text).iterfind("simulation//mote"):
            pos = mote.find("interface_config/pos")
            found = [mote.findtext(f"*/{axis}") if pos is None else pos.get(axis) for axis in "xyz"]
            points.append([float(found[0] or ""), float(found[1] or ""), float(found[2] or 0)])
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"it is a Cooja simulation whose motes cannot be read: {error}.") from None
    if not points:
        raise InputError("it is a Cooja simulation with no motes.")
    return points


def _words(cell: str) -> set[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell)
    return set(re.findall(r"[^\W\d_]+|°", spaced.lower()))


def _says(pattern: re.Pattern[str], cell: str) -> bool:
    return any(map(pattern.fullmatch, _words(cell)))


def _axis_columns(cells: list[str]) -> tuple[list[int], list[int]]:
    words = [_words(cell) for cell in cells]
    x, y = ([k for k, cell in enumerate(words) if cell & axis] for axis in (_X_WORDS, _Y_WORDS))
    return [k for k in x if k not in y], [k for k in y if k not in x]


def _is_header(cells: list[str]) -> bool:
    in_degrees = sum(_says(_DEGREES, cell) for cell in cells) > 1
    return (all(_axis_columns(cells)) or in_degrees) and not any(map(is_number, cells))


def _read_points(table: Table, sink: Any) -> dict[str, Any]:
    columns, in_degrees = (
        _named_columns(table) if table.header else (_unnamed_columns(table), False)
    )
    names = ("longitude", "latitude", "z") if in_degrees else "xyz"
    points = _numbers(table, dict(zip(names, columns, strict=False)))
    is_sink = table.cells.apply(lambda cells: cells.str.fullmatch(SINK_NAME)).any(axis=1)
    if in_degrees:
        return project(points, is_sink.to_numpy(), sink)
    for line in table.cells.index[is_sink]:
        raise InputError(f"line {line} is the sink. Take it out, and give it as sink=(x, y).")
    if not (table.header and all(_says(_METRES, table.header.cells[k]) for k in columns[:2])):
        _refuse_other_units(table, points[:, :2])
    return {"layout": points.tolist()}


def _numbers(table: Table, columns: dict[str, int]) -> np.ndarray:
    """These columns, in which every cell must be a number."""
    numeric = [
        k for k, cells in table.cells.items() if k in columns.values() or _all_numbers(cells)
    ]
    values = read_numbers(table.cells[numeric], table.separator)[[*columns.values()]].to_numpy()
    for row, column in np.argwhere(np.isnan(values))[:1]:
        name, k = [*columns.items()][column]
        text = table.cells[k].iloc[row]
        problem = f"is {text!r}, which is not a number" if text else "is missing"
        raise InputError(f"line {table.cells.index[row]}: {name} {problem}.")
    return values


def _all_numbers(cells: pd.Series) -> bool:
    return share_of_numbers(cells) == 1


def _named_columns(table: Table) -> tuple[list[int], bool]:
    """Those of x, y and any z, and whether x and y are longitude and latitude."""
    assert table.header
    number, names = table.header
    x, y = _axis_columns(names)
    in_degrees = not (x and y) or any(_says(_DEGREES, names[k]) for k in x + y)
    if in_degrees:
        x, y = ([k for k, n in enumerate(names) if _says(w, n)] for w in (_LONGITUDE, _LATITUDE))
    if not (x and y):
        raise InputError(
            f"line {number}: the columns {names} hold no x and y. {_ADD_HEADER} {_NAME_DEGREES}"
        )
    z = [k for k, n in enumerate(names) if _words(n) & _Z_WORDS and (table.cells[k] != "").any()]
    if len(x + y) > 2 or x == y or len(z) > 1:
        named = [names[k] for k in x + y + z]
        raise InputError(
            f"line {number}: several columns could be x, y or z: {named}. Rename some."
        )
    for name in (names[k] for k in (z if in_degrees else x + y + z)):
        if _says(_OTHER_UNITS, name) or re.search(r"[(\[_]in[)\]]?$", name):
            raise InputError(f"line {number}: the column {name!r} is not in metres. Convert it.")
    ids = table.cells[[k for k, name in enumerate(names) if _ID_NAME.fullmatch(name)]]
    for line in ids.index[ids.duplicated() & (ids != "").any(axis=1)] if ids.size else ():
        raise InputError(f"line {line} repeats a node's id. A layout has one row for each node.")
    return x + y + z, in_degrees


def _unnamed_columns(table: Table) -> list[int]:
    """Rows are `x y`, `x y z`, an id and then those, or Cooja's `id time x y` at time 0."""
    table.refuse_short_rows()
    used = [k for k, cells in table.cells.items() if (cells != "").any()]
    if len(used) < 2:
        raise InputError("no line holds two numbers. Each node needs a row with its x and y.")
    if len(used) == 2:
        return used
    named = share_of_numbers(table.cells[used[0]]) <= 0.5
    columns = {f"value {k + 1}": k for k in used[named:]}
    values = _numbers(table, columns).T if len(used) <= 4 else np.empty((0, 0))
    counted = not named and len(values) and _counts_nodes(values[0])
    rest, places = (values[1:], used[1:]) if counted else (values, used[named:])
    spreads: Any = np.ptp(rest, axis=1) if len(rest) else []
    if len(rest) == 2 and (named or spreads[1] or len(table.cells) == 1):
        return places  # else the ids may be x, over a constant height
    if len(rest) == 3 and counted and not rest[0].any():
        return places[1:]
    if len(rest) == 3 and (named or counted or (rest[0] % 1).any()) and spreads[2] <= spreads[0]:
        return places  # heights vary less than x does
    raise InputError(
        f"its columns have no names, and it is ambiguous which are x and y. {_ADD_HEADER}"
    )


def _counts_nodes(values: np.ndarray) -> bool:
    whole, distinct = not (values % 1).any(), len(set(values)) == len(values)
    return bool(whole and distinct and values.min() >= 0 and np.ptp(values) < 2 * len(values))


def _refuse_other_units(table: Table, points: np.ndarray) -> None:
    """For a file whose header does not say that it is in metres."""
    settle = "If they are metres, name the columns x_m and y_m."
    for number, cells in table.titles:
        if _says(_OTHER_UNITS, " ".join(cells)):
            raise InputError(f"line {number} suggests that the points are not in metres. {settle}")
    span, sizes = np.ptp(points, axis=0).max(), np.sort(np.abs(points).max(axis=0))
    precise = (np.abs(points - points.round(3)) > 1e-9).any()
    far_from_zero = 0 < 5 * span < sizes[1] and span < (5 if precise else 1)
    if sizes[0] <= 90 and sizes[1] <= 180 and far_from_zero:
        raise InputError(
            f"the points span only {span:.3g}, so they look like degrees of latitude and "
            f"longitude. {_NAME_DEGREES} {settle}"
        )
