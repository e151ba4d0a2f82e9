"""Running many policies in many cases, adding only what the records lack."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from dataclasses import dataclass, field
from functools import partial
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.bound import why_unbounded
from wsn_gym.episodes.play import Episode
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.specs import as_text, is_reference, references, split_policy
from wsn_gym.jit.rows import Array
from wsn_gym.study.evaluation import episode_row
from wsn_gym.study.fingerprint import config_digest, digest, values_digest
from wsn_gym.study.jobs import Case, Entry, prepare, run_bounds, run_episodes
from wsn_gym.study.records import Records, StoreError
from wsn_gym.study.workers import as_here

_SEEDS_PER_JOB = 5
_BOUNDS_PER_JOB = 3
_SETTINGS = -1  # the seed under which an entry's parameters are recorded


@dataclass
class Run:
    """An entry, and what the study knows of it."""

    entry: Entry
    label: str
    tags: tuple[str, ...]
    fingerprint: str
    key: str
    requires: dict[str, Any]
    overruled: dict[str, Any]  # the case's options that the policy replaced with its own
    track: str
    error: str = ""


@dataclass
class Study:
    """Records are filed under a digest of all that decides them, so other work never mixes in."""

    entries: Sequence[Entry]
    seeds: Sequence[int]
    every_step: bool = False
    with_bound: bool = True
    left_out: Mapping[Case, Sequence[str]] = field(default_factory=dict)  # tracks, by a suite
    runs: list[Run] = field(init=False)

    def __post_init__(self) -> None:
        self.runs = [self._admit(entry) for entry in self.entries]
        self.cases = list(dict.fromkeys(entry.case for entry in self.entries))
        self._bounds: dict[tuple[Case, str], tuple[str, Entry]] = {}  # each with its key
        for run in self.runs if self.with_bound else ():
            if (case := run.entry.case, run.track) not in self._bounds:
                config = case.config()
                if not why_unbounded(load_task(case.env_id), config):
                    key = digest("bound", config_digest(case.env_id, config), run.track)
                    self._bounds[case, run.track] = key, run.entry
        for case in self.cases:
            self._refuse_shared_labels(self.runs_in(case))

    def _admit(self, entry: Entry) -> Run:
        policy_spec, config = entry.resolve()
        fingerprint = entry.fingerprint(policy_spec, config)
        # What a ready-made object holds cannot be digested, so its results are never reused.
        nonce = "" if isinstance(policy_spec.source, type) else secrets.token_hex()
        texts = entry.spec, *entry.case.fixed, *entry.case.varied
        key = digest(
            fingerprint,
            values_digest(policy_spec, entry.case.env_id, config),
            references(texts),
            self.every_step,
            nonce,
        )
        requires = policy_spec.needs(entry.case.env_id)
        overruled = entry.case.config().overruled_by(config)
        who = policy_spec.label, policy_spec.tags
        track = load_task(entry.case.env_id).track_of(config)
        return Run(entry, *who, fingerprint, key, requires, overruled, track)

    @staticmethod
    def _refuse_shared_labels(runs: list[Run]) -> None:
        for label in {run.label for run in runs}:
            alike = [run for run in runs if run.label == label]
            distinct = (
                len({r.key for r in alike}) == len({r.entry.spec for r in alike}) == len(alike)
            )
            trained = all("learned" in run.tags or _is_users_own(run) for run in alike)
            on_purpose = all(split_policy(run.entry.spec)[0] for run in alike)
            if len(tracks := {run.track for run in alike}) > 1:
                raise InputError(
                    f"The policies that go by {label!r} run in different tracks "
                    f"({', '.join(sorted(tracks))}). Give each its own label, as LABEL=SPEC."
                )
            if len(alike) > 1 and not (distinct and trained and on_purpose):
                raise InputError(
                    f"Two policies go by {label!r}. Give each its own label, as LABEL=SPEC. Only "
                    "different training runs, or policies from your own files, may share a "
                    "label, and then make one row."
                )

    def runs_in(self, case: Case) -> list[Run]:
        return [run for run in self.runs if run.entry.case == case]

    def finished_in(self, case: Case) -> list[Run]:
        """The runs of those labels under which none failed."""
        failed = {run.label for run in self.runs_in(case) if run.error}
        return [run for run in self.runs_in(case) if run.label not in failed]

    def missing(self, records: Records) -> int:
        """How many episodes and bounds are still to do."""
        keys = {run.key for run in self.runs} | {key for key, _ in self._bounds.values()}
        return sum(len(self._lacking(records, key)) for key in keys)

    def _lacking(self, records: Records, key: str) -> list[int]:
        done = records.seeds(key)
        return [seed for seed in self.seeds if seed not in done]

    def run(self, records: Records, executor: Executor, advance: Callable[[int], None]) -> None:
        """Do what is missing. A policy that fails keeps its error, and the others go on."""
        pending: dict[Future[Any], tuple[str, Callable[[Any], None]]] = {}

        def submit(key: str, then: Callable[[Any], None], work: Any, *args: Any) -> None:
            pending[executor.submit(as_here(work), *args)] = key, then

        def store(key: str, by_seed: dict[int, Any]) -> None:
            records.put(key, by_seed)
            advance(len(by_seed))

        def start(run: Run, settings: dict[str, Any]) -> None:
            records.put(run.key, {_SETTINGS: settings})
            for seeds in batched(self._lacking(records, run.key), _SEEDS_PER_JOB, strict=False):
                job = run.entry, run.fingerprint, settings, seeds, self.every_step
                submit(run.key, partial(store, run.key), run_episodes, *job)

        for run in {run.key: run for run in self.runs}.values():
            if not self._lacking(records, run.key):
                continue
            if tuned := records.get(run.key, _SETTINGS):  # a search can take minutes
                start(run, tuned)
            else:
                submit(run.key, partial(start, run), prepare, run.entry)
        for key, entry in self._bounds.values():
            for seeds in batched(self._lacking(records, key), _BOUNDS_PER_JOB, strict=False):
                submit(key, partial(store, key), run_bounds, entry, seeds)
        while pending:
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                key, then = pending.pop(future)
                try:
                    then(future.result())
                except Exception as error:
                    self._fail(key, error)

    def _fail(self, key: str, error: Exception) -> None:
        failed = [run for run in self.runs if run.key == key]
        if not failed or isinstance(error, StoreError):
            raise error
        for run in failed:
            kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
            run.error = run.error or " ".join(f"{kind}{error}".split())

    def settings(self, records: Records, run: Run) -> dict[str, Any]:
        """The run's parameters and its weights' hashes."""
        found = records.get(run.key, _SETTINGS) or {}
        return {name: value for name, value in found.items() if name != "settled"}

    def read(self, records: Records, case: Case) -> tuple[pd.DataFrame, list[Array]]:
        """A row, and a trace, for each episode of the case's policies that did not fail."""
        task, rows, traces = case.task(), [], []
        for run in self.finished_in(case):
            found = self.settings(records, run).get("parameters", {})
            tuned = {name: found.get(name, "tuned") for name, _ in run.entry.grid}
            ran_under = as_text(run.overruled | tuned)
            for seed in self.seeds:
                record = records.get(run.key, seed)
                traces.append(np.array(record.pop("trace")))
                row = episode_row(task, run.label, Episode(**record))
                if bound := self._bounds.get((case, run.track)):
                    row["bound"] = records.get(bound[0], seed)
                who = {"spec": run.entry.spec, "tags": " ".join(run.tags), "ran_under": ran_under}
                rows.append(row | who | {"track": run.track})
        return pd.DataFrame(rows), traces


def _is_users_own(run: Run) -> bool:
    return is_reference(split_policy(run.entry.spec)[1])
