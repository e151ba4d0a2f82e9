"""Run ns-3 and our simulator on the same networks, and write the tables of docs/validation.md.

It needs a C++ compiler and Debian's `libns3-dev`. With `--ours` it keeps the stored ns-3 results.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from cases import CASES, FURTHER_CASES, STORED, Case, Result, run_ours, stored_results
from tabulate import tabulate

import wsn_gym

_HERE = Path(__file__).parent
_PAGE = _HERE.parent / "docs" / "validation.md"
_LIBRARIES = "lr-wpan network core mobility spectrum propagation"
_N_READINGS, _OUR_READINGS = 12_000, 100_000
_CONTIKI = "rpl-mrhof,trickle_min_s=4.096,trickle_doublings=8"


def _run_ns3(program: Path, case: Case) -> tuple[Result, float]:
    """Its result, and the processor's seconds for each simulated one."""
    seconds = case.seconds(_N_READINGS)
    lines = [f"{len(case.parents)} {seconds} {case.readings_per_s} {case.frame_bytes} 0"]
    lines += [
        f"{x} {y} {to}" for (x, y), to in zip(case.places_m, [*case.parents, ""], strict=True)
    ]
    began = time.perf_counter()
    printed = subprocess.check_output([program], input="\n".join(lines), text=True)
    readings, deliveries, latency_s, frames = map(float, printed.split())
    result = Result(deliveries / readings, latency_s / deliveries, frames / readings)
    return result, (time.perf_counter() - began) / seconds


def _store_ns3() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program, linked = Path(folder) / "csma", [f"-lns3-{name}" for name in _LIBRARIES.split()]
        subprocess.check_call(
            ["g++", "-O2", "-std=c++17", _HERE / "csma.cc", "-o", program, *linked]
        )
        runs = {name: _run_ns3(program, case) for name, case in (CASES | FURTHER_CASES).items()}
    rows = {name: [float(f"{v:.4g}") for v in result] for name, (result, _) in runs.items()}
    lines = ",\n".join(f" {json.dumps(name)}: {row}" for name, row in rows.items())
    STORED.write_text(f'{{"format_version": 1, "cases": {{\n{lines}\n}}}}\n', "utf-8")
    for name, (_, cost_s) in runs.items():
        print(f"{name}: ns-3 takes {1e3 * cost_s:.1f} ms for a second.")


def _cells(result: Result) -> list[str]:
    return [f"{result.delivery:.1%}", f"{1e3 * result.latency_s:.1f}", f"{result.frames:.2f}"]


def _beside_ns3(cases: dict[str, Case]) -> str:
    headings = [
        "case",
        "delivered: ns-3",
        "ours",
        "latency ms: ns-3",
        "ours",
        "frames: ns-3",
        "ours",
    ]
    rows, stored = [], stored_results()
    for name, case in cases.items():
        pairs = zip(_cells(stored[name]), _cells(run_ours(case, _OUR_READINGS)), strict=True)
        rows.append([name, *(cell for pair in pairs for cell in pair)])
    return _table(rows, headings)


def _rpl_rows() -> Iterator[list[str]]:
    for scenario in "light-100", "mesh-100":
        found = wsn_gym.evaluate(
            "WSNRouting-v0", [_CONTIKI], range(3), scenario=scenario, retries=7
        )
        rates = (found[["parent_changes", "control_frames"]].mean() * 3600 / (100 * 1000)).tolist()
        delivered = ", ".join(f"{100 * pdr:.0f}" for pdr in found["pdr"])
        delivered = delivered if scenario == "mesh-100" else f"{100 * np.mean(found['pdr']):.1f}"
        yield [
            f"`{scenario}`",
            delivered,
            f"{found['hops'].mean():.1f}",
            *(f"{r:,.0f}" for r in rates),
        ]


def _table(rows: list[list[str]], headings: list[str]) -> str:
    text = tabulate(rows, headings, "github", disable_numparse=True)
    return re.sub("-{4,}", "---", re.sub(" {2,}", " ", text))


if __name__ == "__main__":
    if "--ours" not in sys.argv:
        _store_ns3()
    rpl = _table(
        [*_rpl_rows()], ["scenario", "delivered %", "hops", "parent changes", "control frames"]
    )
    tables = iter([_beside_ns3(CASES), _beside_ns3(FURTHER_CASES), rpl])
    page = re.sub(
        r"(?s)<!-- table -->.*?<!-- end -->",
        lambda _: f"<!-- table -->\n{next(tables)}\n<!-- end -->",
        _PAGE.read_text("utf-8"),
    )
    _PAGE.write_text(page, "utf-8")
    print(f"Wrote {_PAGE}")
