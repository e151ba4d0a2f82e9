"""A paper's experiment as data: commands to run, and claims to hold against their results.

A claim's `value`, and the baseline it is `over`, each read `step/row/metric`.
"""

import json
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from wsn_gym.detectors.tables.reading import data_files
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.storage import reading, refuse_to_replace, staged
from wsn_gym.jit.rows import Array
from wsn_gym.policies.identity import file_digest
from wsn_gym.reports.page import Section, write_page
from wsn_gym.reports.tables import Table
from wsn_gym.study.fingerprint import digest, package_digest

_FOLDER = Path(__file__).parent / "experiments"
_TITLE = "A paper, re-run"
_ROWS = "rows"  # the step that simulates data, which --data replaces
_TOO_CLOSE = 0.005  # two single runs that differ by less cannot be told apart


class Experiment:
    def __init__(self, name: str, out: Path, data: Path | None, full: bool) -> None:
        if name not in (known := [path.stem for path in _FOLDER.glob("*.toml")]):
            raise unknown("paper", name, known)
        self._plan = tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
        if data and _ROWS not in self._plan["steps"]:
            raise InputError(f"The experiment of {name} reads no outside data.")
        self._out = out
        self._command = shlex.join(
            [
                "wsn-gym",
                "reproduce",
                name,
                *["--full"] * full,
                *(["--data", data.name] if data else []),
            ]
        )
        identity = package_digest(), data and [*map(file_digest, data_files(data))]
        self._paths, self._words = {"data": data}, {}
        for step, spec in self._plan["steps"].items():
            if step == _ROWS and data:
                continue
            words = f"{spec['run']} {spec.get('full' if full else 'quick', '')}".split()
            self._words[step] = [word.format_map(self._paths) for word in words]
            # Named by what decides it, so that finished steps are kept and never mixed up.
            suffix = ".parquet" if spec.get("file") else ""
            self._paths[step] = out / f"{step}-{digest(identity, words, full)[:8]}{suffix}"
            if step == _ROWS:
                self._paths["data"] = self._paths[step]

    def check_folder(self) -> None:
        """Refuse a folder in which the verdicts would replace anything but earlier verdicts."""
        report, verdicts = self._out / "report.html", self._out / "verdicts.md"
        refuse_to_replace([report, verdicts])
        if report.exists() and _TITLE not in report.read_text("utf-8", "replace"):
            raise InputError(f"{report} is another command's report. Use another --out.")

    def commands(self) -> Iterator[list[str]]:
        """The steps still to run. A leaderboard finds that out for itself."""
        for step, words in self._words.items():
            path = self._path(step)
            if not (path.is_file() or ((path / "report.html").exists() and words[0] == "detector")):
                yield [*words, "--out", str(path)]

    def _path(self, step: str) -> Path:
        return Path(str(self._paths[step]))

    def _read(self, reference: str, where: dict[str, Any]) -> Array:
        """A value for each seed, or the one value of a detector."""
        step, row, metric = reference.split("/")
        folder = self._path(step)
        if metric == "fitness":
            with reading(path := folder / "detector.json"):
                return np.array(json.loads(path.read_bytes())["notes"]["selection"]["fitness"][-1:])
        if (path := folder / "scores.json").exists():
            with reading(path):
                overall = json.loads(path.read_bytes())["overall"]
            if row and row not in overall:
                raise unknown(f"row of {path},", row, overall)
            return np.array([overall[row or next(iter(overall))][metric]], float)
        with reading(path := folder / "episodes.csv"):
            table = pd.read_csv(path).eval("lost = 1 - pdr")
        chosen = (table[["policy", *where]] == [row, *where.values()]).all(axis=1)
        return table.loc[chosen, metric].to_numpy()

    def verdicts(self) -> Table:
        rows = []
        for claim in self._plan["claims"]:
            own = self._read(claim["value"], claim.get("where", {}))
            base = self._read(claim["over"], claim.get("where", {})) if "over" in claim else None
            ours, verdict = judge(
                own, base, claim.get("claimed"), claim.get("less_is_better", False)
            )
            times = "" if base is None else "x"
            claimed = f"{claim['claimed']:g}{times}" if "claimed" in claim else "better"
            rows.append([claim["text"], verdict, claimed, f"{ours:.4g}{times}"])
        return Table(
            self._plan["title"],
            ["claim", "verdict", "paper", "ours"],
            rows,
            [self._plan["note"], f"Made by: {self._command}"],
            2,
        )

    def write(self) -> Table:
        table = self.verdicts()
        sections = [Section([table], [])]
        for step, words in self._words.items():
            figures = (
                sorted(self._path(step).rglob("*.png"))
                if "trivial" not in words
                else self._path(step).glob("convergence.png")
            )
            sections.append(Section([], list(figures), f"{step}: wsn-gym {shlex.join(words)}"))
        with staged(self._out) as stage:
            (stage / "verdicts.md").write_text(table.markdown(), "utf-8")
            write_page(stage / "report.html", _TITLE, [], sections)
        return table


def judge(
    own: Array, base: Array | None, claimed: float | None, less_is_better: bool
) -> tuple[float, str]:
    """Our value, or its ratio to the baseline's, and what that says of the claim."""
    sign = -1 if less_is_better else 1
    if base is None:
        assert claimed is not None
        return own.mean(), "holds" if sign * (own.mean() - claimed) >= 0 else "not reached"
    ratio, gaps = own.mean() / base.mean(), own - base
    by_chance = (
        abs(ratio - 1) < _TOO_CLOSE
        if np.ptp(gaps) == 0
        else stats.ttest_1samp(gaps, 0).pvalue >= 0.05
    )
    if by_chance:
        return ratio, "no difference"
    if sign * (ratio - 1) < 0:
        return ratio, "reversed"
    as_large = claimed is None or sign * (ratio - claimed) >= 0
    return ratio, "holds" if as_large else "smaller than claimed"
