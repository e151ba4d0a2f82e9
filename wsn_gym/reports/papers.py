"""A paper's experiment as data: commands to run, and claims to hold against their results.

A step that trains a detector runs once for each of five seeds. Where a later step's word names
it, as `{step}`, that word is repeated for each of them.

A claim's `value`, and the baseline it is `over`, each read `step/row/metric`. A claim with `data`
is judged only on the data set of that name.
"""

import json
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path
from string import Formatter
from typing import Any

import numpy as np
import pandas as pd

from wsn_gym.detectors.data import public_name
from wsn_gym.detectors.tables.reading import data_files
from wsn_gym.episodes.statistics import by_run_and_seed
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.storage import reading, refuse_to_replace, staged
from wsn_gym.jit.rows import Array
from wsn_gym.policies.identity import file_digest
from wsn_gym.reports.page import Section, write_page
from wsn_gym.reports.tables import Table
from wsn_gym.reports.verdicts import NOT_COMPARABLE, judge_figure, judge_ratio
from wsn_gym.study.fingerprint import digest, package_digest

_FOLDER = Path(__file__).parent / "experiments"
_TITLE = "A paper, re-run"
_ROWS = "rows"  # the step that simulates data, which --data replaces
_TRAINING_SEEDS = range(5)


class Experiment:
    def __init__(self, name: str, out: Path, data: Path | None, full: bool) -> None:
        if name not in (known := [path.stem for path in _FOLDER.glob("*.toml")]):
            raise unknown("paper", name, known)
        self._plan = tomllib.loads((_FOLDER / f"{name}.toml").read_text("utf-8"))
        if data and _ROWS not in self._plan["steps"]:
            raise InputError(f"The experiment of {name} reads no outside data.")
        self._out, self._data, self._full = out, data, full
        flags = ["--full"] * full + (["--data", data.name] if data else [])
        self._command = shlex.join(["wsn-gym", "reproduce", name, *flags])
        identity = package_digest(), data and [*map(file_digest, data_files(data))]
        self._paths: dict[str, list[Path]] = {_ROWS: [data]} if data else {}
        self._words: dict[str, list[str]] = {}
        for step, spec in self._plan["steps"].items():
            if step == _ROWS and data:
                continue
            words = f"{spec['run']} {spec.get('full' if full else 'quick', '')}".split()
            self._words[step] = [filled for word in words for filled in self._filled(word)]
            # Named by what decides it, so that finished steps are kept and never mixed up.
            path = out / f"{step}-{digest(identity, words, full)[:8]}"
            if self._trains(step):
                self._paths[step] = [path / f"seed-{seed}" for seed in _TRAINING_SEEDS]
            else:
                self._paths[step] = [path.with_suffix(".parquet" * (step == _ROWS))]

    def _filled(self, word: str) -> list[str]:
        """A word of a command, once for each result of the step that it names."""
        for step in (name for _, name, _, _ in Formatter().parse(word) if name):
            return [word.format_map({step: path}) for path in self._paths[step]]
        return [word]

    def _trains(self, step: str) -> bool:
        return self._words[step][:2] == ["detector", "train"]

    def check_folder(self) -> None:
        """Refuse a folder in which the verdicts would replace anything but earlier verdicts."""
        report, verdicts = self._out / "report.html", self._out / "verdicts.md"
        refuse_to_replace([report, verdicts])
        if report.exists() and _TITLE not in report.read_text("utf-8", "replace"):
            raise InputError(f"{report} is another command's report. Use another --out.")

    def simulations(self) -> Iterator[list[str]]:
        """The command that writes the detectors' data, if it is still to run."""
        if _ROWS in self._words and not (path := self._paths[_ROWS][0]).is_file():
            yield [*self._words[_ROWS], "--out", str(path)]

    def trainings(self) -> Iterator[list[str]]:
        """The commands that train detectors and are still to run. None needs another's result."""
        for step in filter(self._trains, self._words):
            for seed, path in zip(_TRAINING_SEEDS, self._paths[step], strict=True):
                if not (path / "report.html").exists():
                    yield [*self._words[step], "--seed", str(seed), "--out", str(path)]

    def leaderboards(self) -> Iterator[list[str]]:
        """Each of these commands finds out for itself what is still to play."""
        for step, words in self._words.items():
            if words[0] == "leaderboard":
                yield [*words, "--out", str(self._paths[step][0])]

    def _read(self, reference: str, where: dict[str, Any]) -> Array:
        """(runs, seeds) values. A detector's seeds are those of its training."""
        step, row, metric = reference.split("/")
        if self._trains(step):
            return np.array([[_detector_value(path, row, metric) for path in self._paths[step]]])
        with reading(path := self._paths[step][0] / "episodes.csv"):
            table = pd.read_csv(path).eval("lost = 1 - pdr")
        chosen = (table[["policy", *where]] == [row, *where.values()]).all(axis=1)
        return by_run_and_seed(table[chosen], metric)

    def _row(self, claim: dict[str, Any], data_name: str) -> list[str]:
        where, less = claim.get("where", {}), claim.get("less_is_better", False)
        own, times = self._read(claim["value"], where), "x" * ("over" in claim)
        if "over" in claim:
            found = judge_ratio(own, self._read(claim["over"], where), claim.get("claimed"), less)
        else:
            found = judge_figure(own, claim["claimed"], less)
        verdict = found.verdict if claim.get("data", data_name) == data_name else NOT_COMPARABLE
        claimed = f"{claim['claimed']:g}{times}" if "claimed" in claim else "better"
        ends = (found.value + side * found.half_width for side in (-1, 1))
        ours = f"{found.value:#.4g}{times}", " to ".join(f"{end:#.4g}" for end in ends)
        return [claim["text"], verdict, claimed, *ours]

    def verdicts(self) -> Table:
        data_name = public_name(self._data) if self._data else ""
        title, notes = self._plan["title"], [self._plan["note"]]
        if self._data:
            title += f", on {data_name or self._data.name}"
        if any(map(self._trains, self._words)):
            notes.append(
                f"The networks have {"the paper's" if self._full else 'the compact'} size. Each "
                f"detector was trained from {len(_TRAINING_SEEDS)} seeds, on "
                f"{self._data.name if self._data else 'simulated data'}."
            )
        headings = ["claim", "verdict", "paper", "ours", "95% interval"]
        rows = [self._row(claim, data_name) for claim in self._plan["claims"]]
        return Table(title, headings, rows, [*notes, f"Made by: {self._command}"], 2)

    def write(self) -> Table:
        table = self.verdicts()
        sections = [Section([table], [])]
        for step, words in self._words.items():
            first = self._paths[step][0]
            figures = sorted(first.rglob("convergence.png" if "trivial" in words else "*.png"))
            seed = " --seed 0" * self._trains(step)
            sections.append(Section([], figures, f"{step}: wsn-gym {shlex.join(words)}{seed}"))
        with staged(self._out) as stage:
            (stage / "verdicts.md").write_text(table.markdown(), "utf-8")
            write_page(stage / "report.html", _TITLE, [], sections)
        return table


def _detector_value(folder: Path, row: str, metric: str) -> float:
    """From the first row of its scores whose name starts with `row`. Its own comes first."""
    if metric == "fitness":
        with reading(path := folder / "detector.json"):
            return json.loads(path.read_bytes())["notes"]["selection"]["fitness"][-1]
    with reading(path := folder / "scores.json"):
        overall = json.loads(path.read_bytes())["overall"]
    for name in (name for name in overall if name.startswith(row)):
        return overall[name][metric]
    raise unknown(f"row of {path},", row, overall)
