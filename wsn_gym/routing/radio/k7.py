"""Measured links, from a trace in the k7 format: a line of JSON, then CSV."""

import functools
import gzip
import hashlib
import io
import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array

MAX_TRACE_NODES, MAX_TRACE_BYTES = 1000, 200_000_000
_COLUMNS = ["datetime", "src", "dst", "mean_rssi", "pdr"]
_SWEEP_GAP_S = 30
_FIRST_ROW_LINE = 3


class LinkTrace(NamedTuple):
    """Reports in order of time. A link is `src * n_nodes + dst`."""

    n_nodes: int
    time_s: Array
    link: Array
    rssi_dbm: Array
    pdr: Array
    digest: str

    def positions_m(self) -> Array:
        """Points whose distances suit the signal strengths. A trace has no coordinates."""
        from scipy.sparse.csgraph import shortest_path

        n, heard = self.n_nodes, self.pdr > 0
        loudest_dbm = np.full(n * n, -np.inf)
        np.maximum.at(loudest_dbm, self.link[heard], self.rssi_dbm[heard])
        apart_m = shortest_path(10 ** ((-40 - loudest_dbm.reshape(n, n)) / 30), directed=False)
        apart_m[np.isinf(apart_m)] = 1.5 * apart_m[np.isfinite(apart_m)].max()
        centring = np.eye(n) - 1 / n
        values, vectors = np.linalg.eigh(-0.5 * centring @ apart_m**2 @ centring)
        return (vectors[:, -2:] * np.sqrt(values[-2:].clip(0))).round(3)


def read_trace(path: str) -> LinkTrace:
    if not Path(path).is_file():
        raise InputError(f"There is no link trace {path}.")
    try:
        return _parse(Path(path).read_bytes())
    except InputError as error:
        raise InputError(f"Link trace {path}: {error}") from None


@functools.lru_cache(maxsize=2)
def _parse(content: bytes) -> LinkTrace:
    text = _decompress(content).decode("utf-8-sig", "replace")
    first, _, rest = text.partition("\n")
    try:
        n_nodes = int(json.loads(first)["node_count"])
    except (ValueError, KeyError, TypeError):
        raise InputError("line 1 must be a JSON object with node_count.") from None
    if not 2 <= n_nodes <= MAX_TRACE_NODES:
        raise InputError(f"line 1: node_count must be from 2 to {MAX_TRACE_NODES}.")
    rows = _read_rows(rest, n_nodes)
    rows["time_s"] = (rows["datetime"] - rows["datetime"].min()).dt.total_seconds()
    rows = _with_mirrored(rows) if rows["channel"].isna().all() else _with_silences(rows)
    rows = rows.sort_values("time_s", kind="stable")
    link = (rows["src"] * n_nodes + rows["dst"]).to_numpy(int)
    time_s, rssi_dbm, pdr = rows[["time_s", "mean_rssi", "pdr"]].to_numpy(float).T
    return LinkTrace(n_nodes, time_s, link, rssi_dbm, pdr, hashlib.sha256(content).hexdigest())


def _decompress(content: bytes) -> bytes:
    lines, size = [], 0
    try:
        stream = io.BytesIO(content)
        source: Any = gzip.open(stream) if content.startswith(b"\x1f\x8b") else stream  # noqa: SIM115
        while line := source.readline(MAX_TRACE_BYTES):
            lines.append(line)
            if (size := size + len(line)) >= MAX_TRACE_BYTES:
                raise InputError(f"it holds more than the limit of {MAX_TRACE_BYTES:,} bytes.")
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"it is cut off or damaged at line {len(lines) + 1}.") from None
    return b"".join(lines)


def _read_rows(text: str, n_nodes: int) -> Any:
    import pandas as pd

    options = {"dtype": str, "skip_blank_lines": False, "skipinitialspace": True, "header": None}
    try:
        # The blank line stands for the JSON, so that pandas counts lines as the file does.
        table = pd.read_csv(io.StringIO("\n" + text), skiprows=1, keep_default_na=False, **options)
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(f"its table, from line 2, cannot be read: {error}".strip()) from None
    table.columns = table.iloc[0].str.strip().str.lower()
    if missing := [name for name in _COLUMNS if name not in table]:
        raise InputError(f"line 2 must name the columns, and lacks {', '.join(missing)}.")
    table = table.iloc[1:].set_axis(range(_FIRST_ROW_LINE, len(table) + 2)).replace("", None)
    table = table.dropna(how="all")
    if table.empty:
        raise InputError("it is cut off at line 3: there are no links.")
    rows = table[_COLUMNS[1:]].apply(pd.to_numeric, errors="coerce")
    rows["datetime"] = pd.to_datetime(
        table["datetime"], format="ISO8601", errors="coerce", utc=True
    )
    rows["channel"] = table.get("channel")
    valid = {
        "datetime": (rows["datetime"].notna(), "a date"),
        "src": (rows["src"].isin(range(n_nodes)), f"a node from 0 to {n_nodes - 1}"),
        "dst": (rows["dst"].isin(range(n_nodes)) & (rows["dst"] != rows["src"]), "another node"),
        "mean_rssi": (rows["mean_rssi"].between(-150, 30), "a strength in dBm"),
        "pdr": (rows["pdr"].between(0, 1), "a share from 0 to 1"),
    }
    if table.columns[-1] == "tx_count":  # a row cut short inside its pdr would pass otherwise
        valid["tx_count"] = (table["tx_count"].notna(), "a count")
    faults = [(good.idxmin(), name, kind) for name, (good, kind) in valid.items() if not good.all()]
    if faults:
        line, name, kind = min(faults, key=lambda fault: fault[0])
        value = table.at[line, name]
        raise InputError(
            f"line {line}: {name} is {'missing' if pd.isna(value) else repr(value)}, not {kind}."
        )
    return rows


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
    return found.fillna({"pdr": 0.0, "mean_rssi": -150.0})
