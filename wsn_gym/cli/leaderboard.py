"""`wsn-gym leaderboard`."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from wsn_gym.cli.options import (
    Jobs,
    LowerIsBetter,
    Policies,
    RankBy,
    Scheduler,
    Sets,
    command_line,
    progress_bar,
    with_ranking,
)
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.specs import is_reference, key_of, parse_assignments
from wsn_gym.inputs.storage import staged

if TYPE_CHECKING:
    from wsn_gym.reports.folder import FolderWriter
    from wsn_gym.study.records import Records
    from wsn_gym.study.study import Study


def leaderboard(
    env: Annotated[str | None, Argument(metavar="[ENV]", help="An environment id.")] = None,
    policy: Policies = None,
    seeds: Annotated[int, Option(min=1, max=100_000, help="How many leaderboard seeds.")] = 30,
    sets: Sets = None,
    out: Annotated[Path | None, Option(help="A folder for episodes, tables and figures.")] = None,
    suite: Annotated[
        str | None, Option(help="A suite, such as clustering, routing or attacks; or all.")
    ] = None,
    sweep: Annotated[
        list[str] | None, Option(metavar="KEY=A,B,C", help="Repeat for each value of an option.")
    ] = None,
    metric: Annotated[
        list[str] | None,
        Option(help="A further metric to show and draw, or file.py:name of your own."),
    ] = None,
    rank_by: RankBy = None,
    lower_is_better: LowerIsBetter = False,
    tune: Annotated[
        list[str] | None,
        Option(metavar="LABEL,KEY=A,B,C", help="Search a policy's parameter on training seeds."),
    ] = None,
    baseline: Annotated[
        str | None, Option(metavar="LABEL", help="Test against this policy, not the leader.")
    ] = None,
    traces: Annotated[
        bool, Option("--traces", help="Write every metric of every step to traces.csv.")
    ] = False,
    bound: Annotated[bool, Option(help="Compute the lifetime bound.")] = True,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Rank policies on the same networks. Without --policy, every one that fits runs."""
    from wsn_gym.study.workers import one_thread_each

    one_thread_each()
    from wsn_gym.reports.folder import FolderWriter, claimed
    from wsn_gym.reports.standings import why_left_out
    from wsn_gym.study.evaluation import read_seeds
    from wsn_gym.study.planning import plan_cases, plan_entries, without_hopeless_tracks
    from wsn_gym.study.records import Records
    from wsn_gym.study.study import Study

    if traces and not out:
        raise InputError("--traces writes a file, so it needs --out.")
    sets = with_ranking(sets, rank_by, lower_is_better)
    if own := [text for text in metric or () if is_reference(text)]:
        if "metrics" in parse_assignments(sets):
            raise InputError("Give your own metrics with --metric or --set metrics=, not both.")
        sets.append(f"metrics=[{','.join(own)}]")
    metric = [text.rpartition(":")[2] if text in own else text for text in metric or ()]
    cases = plan_cases(env, suite, sets, sweep or [])
    entries = plan_entries(cases, policy or [], tune or [], bool(suite))
    chosen = read_seeds(seeds)
    entries, left_out = without_hopeless_tracks(entries, chosen) if suite else (entries, {})
    study = Study(entries, chosen, traces, bound, left_out)
    for case in (case for case in left_out if case not in study.cases):
        print(f"{case.title}: {why_left_out(left_out[case])}\n")
    if not entries:
        raise InputError("The suite has nothing left to run. Name the environment, not the suite.")
    if baseline and baseline not in (labels := {run.label for run in study.runs}):
        raise unknown("baseline", baseline, labels)
    known = {"decision_us"}.union(*(case.task().metric_meanings for case in cases))
    for name in set(metric) - known:
        raise unknown("metric", name, known)
    swept = [*map(key_of, sweep or [])]
    with ExitStack() as stack:
        earlier = stack.enter_context(claimed(out, traces)) if out else []
        records = stack.enter_context(closing(Records(out)))
        run_study(study, records, jobs, scheduler)
        failed = [run for run in study.runs if run.error]
        # A command that failed must not put its tables in the place of whole ones.
        writes = out and not (failed and earlier) and any(map(study.finished_in, study.cases))
        writer = None
        if out and writes:
            stage = stack.enter_context(staged(out, earlier))
            writer = FolderWriter(stage, study, records, command_line(), swept)
        report(study, records, writer, baseline, metric)
    if writer:
        print(f"Wrote episodes.csv, tables, figures and report.html to {out}")
    elif earlier:
        print(f"The earlier tables and figures in {out} are kept.")
    for run in failed:
        print(f"Error: {run.label} failed on {run.entry.case.title}: {run.error}", file=sys.stderr)
    if failed:
        raise Exit(1)


def run_study(study: Study, records: Records, jobs: int | None, scheduler: str | None) -> None:
    from wsn_gym.envs.engine.batch import Engine
    from wsn_gym.study.workers import open_executor

    if not (missing := study.missing(records)):
        return
    for case in {case.env_id: case for case in study.cases}.values():
        Engine(case.env_id, case.config()).reset()  # compile once, not in every worker
    with open_executor(jobs, scheduler) as executor, progress_bar() as bar:
        task = bar.add_task("Episodes and bounds", total=missing)
        study.run(records, executor, lambda count: bar.advance(task, count))


def report(
    study: Study,
    records: Records,
    writer: FolderWriter | None,
    baseline: str | None,
    metrics: list[str],
) -> None:
    """Print each case's tables, and hand them to the writer."""
    from wsn_gym.reports.doses import exposures
    from wsn_gym.reports.standings import Standings

    results, labels = [], [*dict.fromkeys(run.label for run in study.runs)]
    for case in filter(study.finished_in, study.cases):
        episodes, traces = study.read(records, case)
        asked, left_out = list(dict.fromkeys(metrics)), study.left_out.get(case, ())
        standings = Standings(case, episodes, baseline, asked, left_out, labels)
        standings.table().print()
        results.append(standings)
        for tests in standings.tests() if baseline else ():
            tests.print()
        if writer:
            writer.add(standings, traces)
    found = list(exposures(results))
    for table in (table for exposure in found for table in exposure.tables()):
        table.print()
    if writer:
        writer.finish(found)
