"""Writing a study's result folder."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import wsn_gym
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array
from wsn_gym.reports.figures import along_sweep, case_figures
from wsn_gym.reports.page import Section, write_page
from wsn_gym.reports.plotting import save
from wsn_gym.reports.standings import Standings
from wsn_gym.reports.tables import write_csv
from wsn_gym.study.fingerprint import package_digest
from wsn_gym.study.jobs import Case
from wsn_gym.study.records import FILE_NAME, FORMAT_VERSION, Records
from wsn_gym.study.study import Study

_VIEWS = ("episodes.csv", "traces.csv", "tables.md", "tables.tex", "report.html", "study.json")


def claim_folder(folder: Path) -> None:
    """Make the folder, unless writing there would replace files that are not ours."""
    if not (folder / FILE_NAME).exists():
        for name in (*_VIEWS, "figures"):
            if (folder / name).exists():
                raise InputError(
                    f"{folder / name} exists and is not a leaderboard's. Use another --out."
                )
    folder.mkdir(parents=True, exist_ok=True)


class FolderWriter:
    """All but the records is a view of the present command, and is written afresh."""

    def __init__(self, folder: Path, study: Study, records: Records, command: str) -> None:
        self._folder, self._study, self._records, self._command = folder, study, records, command
        self._sections: list[Section] = []
        self._episodes: list[pd.DataFrame] = []
        self._standings: list[Standings] = []
        self._figures: list[str] = []
        self._clear_old_views()

    def _clear_old_views(self) -> None:
        """Only what an earlier command wrote: users may keep their own files here."""
        described = self._folder / "study.json"
        old = json.loads(described.read_text("utf-8"))["figures"] if described.exists() else []
        for name in (
            *_VIEWS,
            *(f"figures/{Path(n).name}.{s}" for n in old for s in ("png", "pdf")),
        ):
            (self._folder / name).unlink(missing_ok=True)
        (self._folder / "figures").mkdir(exist_ok=True)

    def add(self, standings: Standings, traces: Sequence[Array]) -> None:
        case, several = standings.case, len(self._study.cases) > 1
        varied = dict(text.split("=", 1) for text in case.varied)
        self._episodes.append(standings.episodes.assign(env=case.env_id, **varied))
        self._standings.append(standings)
        prefix = _slug(case.env_id, *case.varied) + "_" if several else ""
        figures = [
            self._save(axes, prefix + name) for name, axes in case_figures(standings, traces)
        ]
        self._sections.append(
            Section([*filter(None, [standings.table(), standings.tests()])], figures)
        )
        if self._study.every_step:
            self._write_traces(standings, traces)

    def _save(self, axes: Any, name: str) -> Path:
        self._figures.append(name)
        return save(axes, self._folder / "figures" / name)

    def _write_traces(self, standings: Standings, traces: Sequence[Array]) -> None:
        path, names = self._folder / "traces.csv", ["step", *standings.task.traces]
        for episode, trace in zip(standings.episodes.itertuples(), traces, strict=True):
            who = {"case": standings.case.title, "policy": episode.policy, "spec": episode.spec}
            table = pd.DataFrame(trace, columns=names).astype({"step": int})
            write_csv(table.assign(**who, seed=episode.seed), path, append=path.exists())

    def finish(self, swept: Sequence[str], metrics: Sequence[str]) -> None:
        """`swept` names the options along which `metrics` are drawn."""
        if self._episodes:
            episodes = pd.concat(self._episodes, ignore_index=True)
            write_csv(episodes, self._folder / "episodes.csv")
            figures = [path for option in swept for path in self._sweep(option, metrics)]
            self._sections.insert(0, Section([], figures))
        tables = [table for section in self._sections for table in section.tables]
        texts = {
            "tables.md": f"<!-- format_version {FORMAT_VERSION} -->\n\n"
            + "\n".join(table.markdown() for table in tables),
            "tables.tex": f"% format_version {FORMAT_VERSION}; needs booktabs and adjustbox\n"
            + "\n".join(table.latex() for table in tables),
            "study.json": json.dumps(self._describe(), indent=1, default=repr),
        }
        for name, text in texts.items():
            (self._folder / name).write_text(text, "utf-8")
        failures = [
            f"Failed: {r.label} on {r.entry.case.title}: {r.error}"
            for r in self._study.runs
            if r.error
        ]
        remarks = [f"wsn-gym {wsn_gym.__version__}: {self._command}", *failures]
        write_page(self._folder / "report.html", "wsn-gym leaderboard", remarks, self._sections)

    def _sweep(self, option: str, metrics: Sequence[str]) -> list[Path]:
        """A figure for each metric, and for each setting of the other varied options."""
        lines: dict[Case, list[int]] = {}
        for k, standings in enumerate(self._standings):
            case = standings.case
            others = tuple(text for text in case.varied if not text.startswith(option + "="))
            lines.setdefault(Case(case.env_id, case.fixed, others), []).append(k)
        paths = []
        for case, members in lines.items():
            task = self._standings[members[0]].task
            episodes = pd.concat(self._episodes[k] for k in members)
            if settled_by := task.columns[0].settled_by:
                episodes["score"] = episodes["score"].where(episodes[settled_by].notna())
            for metric in (metric for metric in metrics if metric in episodes):
                label = f"{metric}: {task.metric_meanings.get(metric, 'time per decision (µs)')}"
                axes = along_sweep(case.title, episodes, option, metric, label)
                paths.append(
                    self._save(axes, _slug(case.env_id, *case.varied, metric, "by", option))
                )
        return paths

    def _describe(self) -> dict[str, Any]:
        study = self._study
        return {
            "format_version": FORMAT_VERSION,
            "version": wsn_gym.__version__,
            "code_digest": package_digest(),
            "command": self._command,
            "seeds": list(study.seeds),
            "cases": [
                {
                    "env": case.env_id,
                    "options": dict(case.config()),
                    "policies": [
                        {"label": run.label, "spec": run.entry.spec, "key": run.key}
                        | study.settings(self._records, run)
                        | ({"error": run.error} if run.error else {})
                        for run in study.runs_in(case)
                    ],
                }
                for case in study.cases
            ],
            "figures": self._figures,
        }


def _slug(*parts: str) -> str:
    return re.sub(r"[^\w.-]+", "-", "_".join(parts))[-150:]
