"""Measured links, from a trace in the k7 format: a line of JSON, then CSV."""

import functools
import hashlib
import re
from pathlib import Path
from typing import Any, NamedTuple

from wsn_gym.inputs.errors import InputError, naming
from wsn_gym.inputs.formats import read_table_text
from wsn_gym.jit.rows import Array

MAX_TRACE_NODES, MAX_TRACE_BYTES = 1000, 200_000_000
_COLUMNS = ["datetime", "src", "dst", "mean_rssi", "pdr"]
_EMPTY = ["", "nan", "none", "null"]
_SWEEP_GAP_S = 30
_UNHEARD_DBM = -150.0
_FORMATS = "k7 traces: a line of JSON and then a table, gzipped or not"
# A spreadsheet splits the line of JSON into cells and quotes them, so it is not read as JSON.
_NODE_COUNT = re.compile(r"(?i)[^\r\n]*\bnode_count\W+(\d+)[^\r\n]*")


class LinkTrace(NamedTuple):
    """Reports in order of time. A link is `src * n_nodes + dst`."""

    n_nodes: int
    time_s: Array
    link: Array
    rssi_dbm: Array
    pdr: Array
    digest: str


def read_trace(path: str) -> LinkTrace:
    if not Path(path).is_file():
        raise InputError(f"There is no link trace {path}.")
    with open(path, "rb") as file:
        return _read(Path(path), hashlib.file_digest(file, "sha256").hexdigest())


@functools.lru_cache(maxsize=2)
def _read(path: Path, digest: str) -> LinkTrace:
    text = read_table_text(path, _FORMATS, MAX_TRACE_BYTES)
    with naming(f"Link trace {path}"):
        return _parse(text, digest)


def _parse(text: str, digest: str) -> LinkTrace:
    described = next(filter(None, map(_NODE_COUNT.match, text[:100_000].splitlines()[:50])), None)
    if not described:
        raise InputError(f"line 1 must hold node_count. The formats read are {_FORMATS}.")
    if not 2 <= (n_nodes := int(described[1])) <= MAX_TRACE_NODES:
        raise InputError(f"line 1: node_count must be from 2 to {MAX_TRACE_NODES}.")
    rows = _read_rows(text.replace(described[0], "", 1), n_nodes)
    rows["time_s"] = (rows["datetime"] - rows["datetime"].min()).dt.total_seconds()
    rows = _with_mirrored(rows) if rows["channel"].isna().all() else _with_silences(rows)
    rows = rows.sort_values("time_s", kind="stable")
    link = (rows["src"] * n_nodes + rows["dst"]).to_numpy(int)
    time_s, rssi_dbm, pdr = rows[["time_s", "mean_rssi", "pdr"]].to_numpy(float).T
    return LinkTrace(n_nodes, time_s, link, rssi_dbm, pdr, digest)


def _read_cells(text: str) -> tuple[Any, str]:
    """The table's cells under their names, and its separator."""
    from wsn_gym.inputs.tables import parse_table  # it loads pandas

    table = parse_table(text, lambda cells: len({*map(str.lower, cells)} & {*_COLUMNS}) > 1)
    line, names = table.header or (2, [])
    names = [name.lower().replace(" ", "_") for name in names]
    if unclear := [name for name in _COLUMNS if names.count(name) != 1]:
        raise InputError(f"line {line} must name each of these columns once: {', '.join(unclear)}.")
    if text[-1] not in "\r\n" and table.widths.iloc[-1] < table.widths.max():
        table.refuse_short_rows()  # a file that was cut off inside a number would pass otherwise
    return table.cells.set_axis(names, axis=1), table.separator


def _read_rows(text: str, n_nodes: int) -> Any:
    import pandas as pd

    from wsn_gym.inputs.numbers import read_numbers

    cells, separator = _read_cells(text)
    rows = read_numbers(cells[_COLUMNS[1:]], separator)
    rows["datetime"] = pd.to_datetime(
        cells["datetime"], format="ISO8601", errors="coerce", utc=True
    )
    rows["channel"] = cells["channel"].replace("", None) if "channel" in cells else None
    a_node = f"a node from 0 to {n_nodes - 1}"
    valid = {
        "datetime": (rows["datetime"].notna(), "a date in the form 2018-01-31 16:32:22"),
        "src": (rows["src"].isin(range(n_nodes)), a_node),
        "dst": (rows["dst"].isin(range(n_nodes)), a_node),
        "mean_rssi": (
            rows["mean_rssi"].between(_UNHEARD_DBM, 30)
            | cells["mean_rssi"].str.lower().isin(_EMPTY),
            "a strength in dBm",
        ),
        "pdr": (rows["pdr"].between(0, 1), "a share from 0 to 1"),
    }
    faults = [(good.idxmin(), name, kind) for name, (good, kind) in valid.items() if not good.all()]
    if faults:
        line, name, kind = min(faults, key=lambda fault: fault[0])
        value = cells.at[line, name]
        raise InputError(f"line {line}: {name} is {value or 'missing'!r}, not {kind}.")
    return _with_strengths(rows[rows["src"] != rows["dst"]])


def _with_strengths(rows: Any) -> Any:
    """A report with no strength gets its link's mean, or else the whole trace's."""
    heard = rows["mean_rssi"].where(rows["pdr"] > 0)
    if heard.isna().all():
        raise InputError("no link between two nodes has a mean_rssi and a pdr above 0.")
    usual = heard.groupby([rows["src"], rows["dst"]]).transform("mean").fillna(heard.mean())
    return rows.assign(
        mean_rssi=rows["mean_rssi"].fillna(usual.where(rows["pdr"] > 0, _UNHEARD_DBM))
    )


def _with_mirrored(rows: Any) -> Any:
    """A running network reports acknowledged delivery, from one end of each link."""
    import pandas as pd

    mirrored = rows.rename(columns={"src": "dst", "dst": "src"})
    measured = pd.MultiIndex.from_frame(rows[["src", "dst"]])
    return pd.concat(
        [rows, mirrored[~pd.MultiIndex.from_frame(mirrored[["src", "dst"]]).isin(measured)]]
    )


def _with_silences(rows: Any) -> Any:
    """A probe sweep lists only the nodes that heard it. For the rest, delivery was nil."""
    rows = rows.sort_values(["src", "time_s"], kind="stable").fillna({"channel": ""})
    same = (rows[["src", "channel"]] == rows[["src", "channel"]].shift()).all(axis=1)
    rows["sweep"] = (~same | (rows["time_s"].diff() > _SWEEP_GAP_S)).cumsum()
    sweeps = rows.groupby("sweep", as_index=False)[["src", "time_s"]].first()
    possible = sweeps.merge(rows[["src", "dst"]].drop_duplicates())
    found = possible.merge(rows[["sweep", "dst", "mean_rssi", "pdr"]], how="left")
    return found.fillna({"pdr": 0.0, "mean_rssi": _UNHEARD_DBM})
