"""`wsn-gym dataset` and `wsn-gym detector`."""

import functools
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wsn_gym.cli.options import (
    Env,
    Jobs,
    Policies,
    Scheduler,
    Sets,
    command_line,
    late_progress,
    run_jobs,
)
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.storage import locked, replacing, staged

detector_app = Typer(
    help="Train and score supervised detectors.", no_args_is_help=True, rich_markup_mode=None
)
Label = Annotated[
    str | None, Option(metavar="COLUMN", help="The label's column, in your own table.")
]
Normal = Annotated[
    str, Option(metavar="LABEL", help="The harmless class, unless it is spelt normal or benign.")
]
ClassNames = Annotated[
    list[str] | None,
    Option("--class-name", metavar="LABEL=NAME", help="Give a label a name. May be repeated."),
]
_RUNS, _NODES = 400, 25


def simulated(
    env: str,
    runs: int,
    seed: int,
    job: tuple[Any, ...],
    jobs: int | None,
    scheduler: str | None = None,
) -> Any:
    from wsn_gym.study.datasets import FIRST_DATA_SEED, simulate, simulate_run

    simulate_run(env, FIRST_DATA_SEED + seed, *job)  # compiles once, and finds bad options early
    map_runs = functools.partial(run_jobs, title="Simulating", jobs=jobs, scheduler=scheduler)
    return simulate(env, runs, seed, job, map_runs)


def dataset(
    env: Env,
    out: Annotated[Path, Option(help="A .parquet or .csv file that does not exist yet.")],
    runs: Annotated[
        int, Option(min=1, help="Episodes, each with its own policy and options.")
    ] = _RUNS,
    nodes: Annotated[int, Option(min=1, help="Nodes recorded in each.")] = _NODES,
    seed: Annotated[int, Option(min=0, help="The first run.")] = 0,
    policy: Policies = None,
    sets: Sets = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Write the inputs and labels of an environment's detector, over a mix of runs."""
    from wsn_gym.study.workers import one_thread_each

    one_thread_each()
    from wsn_gym.detectors.data import FORMAT_VERSION
    from wsn_gym.reports.tables import write_csv

    if out.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"--out must end in .parquet or .csv, not {out.name!r}.")
    if out.exists():
        raise InputError(f"{out} exists. Remove it, or use another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    table = simulated(env, runs, seed, (policy or [], sets or [], nodes), jobs, scheduler)
    table["format_version"] = FORMAT_VERSION
    with replacing(out) as partial:
        if out.suffix.lower() == ".csv":
            write_csv(table, partial)
        else:
            table.to_parquet(partial, index=False)
    print(f"Wrote {len(table):,} rows to {out}")


@detector_app.command("train")
def train_detector(
    name: Annotated[str, Argument(help="energy, loss, leach-ids or rpl-ids.")],
    out: Annotated[Path, Option(help="A new folder for the detector and its report.")],
    data: Annotated[
        Path | None, Option(help="A file or folder. By default, fresh simulations.")
    ] = None,
    label: Label = None,
    normal: Normal = "",
    class_names: ClassNames = None,
    model: Annotated[
        str | None, Option(help="Another model than the paper's; see docs/detectors.md.")
    ] = None,
    size: Annotated[str | None, Option(help="compact, the default, or paper.")] = None,
    select: Annotated[str | None, Option(help="An optimiser to choose features, or none.")] = None,
    without: Annotated[
        list[str] | None,
        Option(metavar="COLUMNS", help="Inputs to leave out, separated by commas."),
    ] = None,
    window: Annotated[
        int | None, Option(min=2, max=1000, help="Steps that it reads; by default 10.")
    ] = None,
    stride: Annotated[int, Option(min=1, help="It will run once in so many steps.")] = 1,
    epochs: Annotated[int | None, Option(min=1, help="By default, 20.")] = None,
    epoch_rows: Annotated[
        int | None, Option(min=16, help="The most rows that an epoch draws; by default 100,000.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    device: Annotated[str | None, Option(help="auto, the default, cpu or cuda.")] = None,
    jobs: Jobs = None,
) -> None:
    """Train a detector, and score it on the data that was held back. The same command resumes."""
    from wsn_gym.study.workers import one_thread_each

    if size != "paper":
        one_thread_each()  # too small to gain from more
    from wsn_gym.detectors.catalogue import KINDS, SIMULATED
    from wsn_gym.detectors.data import Data
    from wsn_gym.detectors.learners.estimators import ESTIMATORS
    from wsn_gym.detectors.training import Plan, resume, train

    for_networks = {"size": size, "epochs": epochs, "epoch_rows": epoch_rows, "device": device}
    given: dict[str, Any] = {flag: value for flag, value in for_networks.items() if value}
    if model in ESTIMATORS:
        _refuse(given, f"on --model {model}, which is not a neural network")
    if data:
        _refuse({"jobs": jobs}, "with --data, since nothing is simulated")
    else:
        _refuse({"label": label, "class_name": class_names}, "without --data")
    unwanted = [column for text in without or () for column in text.split(",")]
    given |= {"window": window, "stride": stride, "without": unwanted}
    plan = Plan(name, model, select=select, seed=seed, normal=normal, **given)
    resume(out, plan)  # refuses another's folder before the slow work
    if data:
        rows = _read(data, label, class_names)
    else:
        rows = Data.of(simulated(KINDS[name].env_id, _RUNS, 0, ([], [], _NODES), jobs), SIMULATED)
    trained = resume(out, plan, rows)
    if trained is None:
        with late_progress() as report:
            trained = train(plan, rows, lambda epoch: report(epoch, plan.epochs, "Epochs"))
        trained.notes["command"] = command_line({str(out): "DIR"})
        with locked(out):
            resume(out, plan, rows)  # another command may have used the folder meanwhile
            with staged(out) as stage:
                trained.save(stage)
    _report(trained, rows, "", out)


@detector_app.command("score")
def score_detector(
    detector: Annotated[str, Argument(help="A folder, a shipped detector, or file.py:name.")],
    data: Annotated[Path, Option(help="A file, or a folder of them.")],
    label: Label = None,
    normal: Normal = "",
    class_names: ClassNames = None,
    out: Annotated[Path | None, Option(help="A new folder for the report and its figures.")] = None,
) -> None:
    """Score a detector. Rows that it was trained on never count."""
    from wsn_gym.detectors.loading import load_detector
    from wsn_gym.inputs.specs import is_reference, load_reference

    if out and any(out.glob("[!.]*")):
        raise InputError(f"{out} is not empty. Use another --out.")
    loaded = load_detector(load_reference(detector) if is_reference(detector) else detector)
    _report(loaded, _read(data, label, class_names), normal, out)


def _refuse(flags: dict[str, Any], where: str) -> None:
    for flag in (flag for flag, value in flags.items() if value):
        raise InputError(f"--{flag.replace('_', '-')} has no effect {where}. Leave it out.")


def _read(path: Path, label: str | None, class_names: list[str] | None) -> Any:
    from wsn_gym.detectors.data import Data

    names = dict(text.partition("=")[::2] for text in class_names or [])
    if not all(names.values()) or len(names) < len(class_names or []):
        raise InputError("--class-name takes LABEL=NAME, once for each label.")
    return Data.read(path, label, names)


def _report(detector: Any, data: Any, normal: str, out: Path | None) -> None:
    from wsn_gym.detectors.scoring import score
    from wsn_gym.reports.detector import score_table, write_report

    scores = score(detector, data, normal)
    score_table(detector, scores).print()
    if out:
        with locked(out), staged(out) as stage:
            write_report(stage, detector, scores)
        print(f"Wrote report.html, scores.json and figures to {out}")
