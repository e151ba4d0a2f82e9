"""Writing a study's result folder."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import batched, compress
from pathlib import Path
from typing import Any

import pandas as pd

import wsn_gym
from wsn_gym.episodes.traces import traced_names
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.storage import check_version, is_ours, locked, reading, refuse_to_replace
from wsn_gym.jit.rows import Array
from wsn_gym.reports.doses import Exposure, is_default_attack
from wsn_gym.reports.figures import by_policy, case_figures
from wsn_gym.reports.findings import findings, overview, settings_sentence
from wsn_gym.reports.page import Section, write_page
from wsn_gym.reports.parameters import Settings, parameter_tables
from wsn_gym.reports.plotting import save
from wsn_gym.reports.standings import Standings
from wsn_gym.reports.sweeps import along_sweep, grouped, sweep_tables
from wsn_gym.reports.tables import Table, write_csv
from wsn_gym.study.fingerprint import library_versions, package_digest
from wsn_gym.study.records import FILE_NAME, FORMAT_VERSION, Records
from wsn_gym.study.study import Study

_DESCRIPTION, _TRACES = "study.json", "traces.csv"
_VIEWS = ("episodes.csv", "tables.md", "tables.tex", "report.html", _DESCRIPTION)
_MOST_FLOATS = 30  # LaTeX stops if many more wait for a place
_MOST_LINES = 8  # a case with more policies gets figures for each track


@contextmanager
def claimed(folder: Path, with_traces: bool) -> Iterator[list[Path]]:
    """Hold the folder for one command, and give the views that an earlier one left there."""
    with locked(folder):
        earlier = _earlier_figures(folder)
        views = [folder / name for name in (*_VIEWS, *[_TRACES] * with_traces)]
        refuse_to_replace(views)
        if not (folder / FILE_NAME).exists() and (taken := [v for v in views if v.exists()]):
            raise InputError(f"{taken[0]} exists and is not a leaderboard's. Use another --out.")
        yield earlier + [path for path in {*views, folder / _TRACES} if is_ours(path)]


def _earlier_figures(folder: Path) -> list[Path]:
    path = folder / _DESCRIPTION
    if not (path.exists() and (folder / FILE_NAME).exists()):
        return []
    with reading(path):
        described = json.loads(path.read_bytes())
        check_version(path, described["format_version"], FORMAT_VERSION)
        names = [Path(name).name for name in described["figures"]]
    return [folder / "figures" / f"{name}.{suffix}" for name in names for suffix in ("png", "pdf")]


class FolderWriter:
    """Writes the views of the present command, which is all but the records, to an empty folder."""

    def __init__(
        self, folder: Path, study: Study, records: Records, command: str, swept: Sequence[str]
    ) -> None:
        self._folder, self._study, self._records, self._command = folder, study, records, command
        self._swept = swept
        self._sections: list[Section] = []
        self._standings: list[Standings] = []
        self._figures: list[str] = []
        (folder / "figures").mkdir()

    def add(self, standings: Standings, traces: Sequence[Array]) -> None:
        case, every_table = standings.case, [standings.table(), *standings.tests()]
        self._standings.append(standings)
        by_track = len(standings.summary) > _MOST_LINES and len(standings.tracks) > 1
        for track in "", *filter(None, standings.tracks):
            tables = [table for table in every_table if table.track == track]
            figures = self._draw(standings, traces, track) if by_track == bool(track) else []
            self._sections.append(Section(tables, figures, case=case.title, track=track))
        if self._study.every_step:
            self._write_traces(standings, traces)

    def _draw(self, standings: Standings, traces: Sequence[Array], track: str) -> list[Path]:
        """A case's figures, of one track or else of all."""
        case = standings.case
        if track:
            own = standings.episodes["track"] == track
            standings = replace(standings, episodes=standings.episodes[own])
            traces = [*compress(traces, own)]
        drawn = list(case_figures(standings, traces))
        for metric in () if self._swept else standings.metrics:
            if metric != standings.ranked.metric and metric in standings.episodes:
                drawn.append((f"{metric}_by_policy", by_policy(standings, metric)))
        prefix = [case.env_id, *case.varied] * (len(self._study.cases) > 1) + [track] * bool(track)
        return [self._save(axes, _slug(*prefix, name)) for name, axes in drawn]

    def _save(self, axes: Any, name: str) -> Path:
        while name in self._figures:  # the values -95 and 95, say, have one slug
            name += "_"
        self._figures.append(name)
        return save(axes, self._folder / "figures" / name)

    def _write_traces(self, standings: Standings, traces: Sequence[Array]) -> None:
        every = [n for case in self._study.cases for n in traced_names(case.task(), True)]
        path, names = self._folder / _TRACES, traced_names(standings.task, True)
        for episode, trace in zip(standings.episodes.itertuples(), traces, strict=True):
            who = {"case": standings.case.title, "policy": episode.policy, "spec": episode.spec}
            table = pd.DataFrame(trace, columns=names).reindex(columns=[*dict.fromkeys(every)])
            table = table.astype({"step": int})
            write_csv(table.assign(**who, seed=episode.seed), path, append=path.exists())

    def finish(self, exposures: Sequence[Exposure]) -> None:
        episodes = pd.concat(map(self._with_options, self._standings), ignore_index=True)
        write_csv(episodes, self._folder / "episodes.csv")
        across = Section(self._tables_across_cases(exposures), [*self._figures_across(exposures)])
        parameters = [*parameter_tables(self._policies_parameters(), self._study.seeds)]
        sections = [across, *self._sections]
        self._write_texts([*(t for section in sections for t in section.tables), *parameters])
        self._write_page([Section(parameters, [], "Simulation parameters", folded=True), *sections])

    def _tables_across_cases(self, exposures: Sequence[Exposure]) -> list[Table]:
        """Where attacks and doses have tables of their own, the overview has the default one."""
        shown = [one for one in self._standings if not exposures or is_default_attack(one)]
        return [
            *[overview(shown)] * (len(shown) > 1 and not self._swept),
            *(table for exposure in exposures for table in exposure.tables()),
            *sweep_tables(self._standings, self._swept),
        ]

    def _figures_across(self, exposures: Sequence[Exposure]) -> Iterator[Path]:
        for option in self._swept:
            yield from self._sweep(option)
        for exposure in exposures:
            for case, option, line in exposure.curves():
                axes = along_sweep(case.title, option, line, exposure.peace.ranked.metric)
                yield self._save(axes, _slug(case.env_id, *case.varied, "harm_by", option))

    def _write_texts(self, tables: Sequence[Table]) -> None:
        texts = {
            "tables.md": f"<!-- format_version {FORMAT_VERSION} -->\n\n"
            + "\n".join(table.markdown() for table in tables),
            "tables.tex": f"% format_version {FORMAT_VERSION}; needs booktabs and adjustbox\n"
            + "\\clearpage\n".join(
                "\n".join(table.latex() for table in some)
                for some in batched(tables, _MOST_FLOATS, strict=False)
            ),
            _DESCRIPTION: json.dumps(self._describe(), indent=1, default=repr),
        }
        for name, text in texts.items():
            (self._folder / name).write_text(text, "utf-8")

    def _write_page(self, sections: Sequence[Section]) -> None:
        failed = [run for run in self._study.runs if run.error]
        remarks = [
            *(f"Failed: {run.label} on {run.entry.case.title}: {run.error}" for run in failed),
            settings_sentence(self._standings),
            f"Made by wsn-gym {wsn_gym.__version__}: {self._command}",
        ]
        page = self._folder / "report.html"
        write_page(page, "wsn-gym leaderboard", remarks, sections, findings(self._standings))

    def _policies_parameters(self) -> Settings:
        study = self._study
        return {
            one.case: [
                (run.label, found.get("parameters", {}) | found.get("timers", {}))
                for run in study.finished_in(one.case)
                for found in [study.settings(self._records, run)]
            ]
            for one in self._standings
        }

    def _with_options(self, standings: Standings) -> pd.DataFrame:
        """The episodes, with a column for each varied option that holds the value in force."""
        case, episodes = standings.case, standings.episodes
        overruled = {run.entry.spec: run.overruled for run in self._study.runs_in(case)}
        columns = {
            name: [overruled[spec].get(name, text) for spec in episodes["spec"]]
            for name, text in case.varied_texts.items()
        }
        if tracks := standings.task.tracks:
            columns[tracks.option] = [*episodes["track"]]
        return episodes.drop(columns="track").assign(env=case.env_id, **columns)

    def _sweep(self, option: str) -> Iterator[Path]:
        """A figure for each metric, and for each setting of the other varied options."""
        for case, sweep in grouped(self._standings, [option]).items():
            first, line = sweep[0], {one.case.varied_texts[option]: one for one in sweep}
            for metric in (
                name for name in first.metrics or [first.ranked.metric] if name in first.episodes
            ):
                axes = along_sweep(case.title, option, line, metric)
                yield self._save(axes, _slug(case.env_id, *case.varied, metric, "by", option))

    def _describe(self) -> dict[str, Any]:
        study = self._study
        return {
            "format_version": FORMAT_VERSION,
            "version": wsn_gym.__version__,
            "libraries": library_versions(),
            "code_digest": package_digest(),
            "command": self._command,
            "seeds": list(study.seeds),
            "cases": [
                {
                    "env": case.env_id,
                    "options": dict(case.config()),
                    "policies": [
                        {"label": run.label, "spec": run.entry.spec, "key": run.key}
                        | {"requires": run.requires}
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
