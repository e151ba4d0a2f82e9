"""`wsn-gym dataset` and `wsn-gym detector`."""

import os
import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from wsn_gym.cli.options import Env, Jobs, Policies, Scheduler, Sets, late_progress, progress_bar
from wsn_gym.inputs.errors import InputError

detector_app = Typer(
    help="Train and score supervised detectors.", no_args_is_help=True, rich_markup_mode=None
)
Label = Annotated[
    str | None, Option(metavar="COLUMN", help="The label's column, in your own table.")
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
    from wsn_gym.study.workers import in_folder, open_executor

    simulate_run(env, FIRST_DATA_SEED + seed, *job)  # compiles once, and finds bad options early
    with open_executor(jobs, scheduler) as executor, progress_bar() as bar:

        def map_runs(work: Any, calls: list[Any]) -> list[Any]:
            futures = [executor.submit(in_folder, os.getcwd(), work, *call) for call in calls]
            return [future.result() for future in bar.track(futures, description="Simulating")]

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

    if out.suffix.lower() not in (".parquet", ".csv"):
        raise InputError(f"--out must end in .parquet or .csv, not {out.name!r}.")
    if out.exists():
        raise InputError(f"{out} exists. Remove it, or use another --out.")
    out.parent.mkdir(parents=True, exist_ok=True)
    table = simulated(env, runs, seed, (policy or [], sets or [], nodes), jobs, scheduler)
    table["format_version"], partial = FORMAT_VERSION, out.with_name(f".{out.name}.part")
    (table.to_csv if out.suffix.lower() == ".csv" else table.to_parquet)(partial, index=False)
    partial.replace(out)
    print(f"Wrote {len(table):,} rows to {out}")


@detector_app.command("train")
def train_detector(
    name: Annotated[str, Argument(help="energy, loss, leach-ids or rpl-ids.")],
    out: Annotated[Path, Option(help="A new folder for the detector and its report.")],
    data: Annotated[
        Path | None, Option(help="A file or folder. By default, fresh simulations.")
    ] = None,
    label: Label = None,
    model: Annotated[
        str | None, Option(help="Another model than the paper's; see docs/detectors.md.")
    ] = None,
    size: Annotated[str, Option(help="compact or paper.")] = "compact",
    select: Annotated[str | None, Option(help="An optimiser to choose features, or none.")] = None,
    epochs: Annotated[int, Option(min=1)] = 20,
    epoch_rows: Annotated[int, Option(min=16, help="The most rows that an epoch draws.")] = 100_000,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 0,
    device: Annotated[str, Option(help="auto, cpu or cuda.")] = "auto",
    jobs: Jobs = None,
) -> None:
    """Train a detector, and score it on the part of the data that was held back."""
    from wsn_gym.study.workers import one_thread_each

    if size == "compact":
        one_thread_each()  # too small to gain from more
    from wsn_gym.detectors.catalogue import KINDS
    from wsn_gym.detectors.data import Data
    from wsn_gym.detectors.training import Plan, train

    plan = Plan(name, model, size, select, epochs, epoch_rows, seed, device)
    if out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Use another --out.")
    if data:
        rows = Data.read(data, label)
    else:
        rows = Data.of(simulated(KINDS[name].env_id, _RUNS, 0, ([], [], _NODES), jobs), "simulated")
    with late_progress() as report:
        trained = train(plan, rows, lambda epoch: report(epoch, epochs, "Epochs"))
    words = ["DIR" if word == str(out) else word for word in sys.argv[1:]]
    trained.notes["command"] = shlex.join(["wsn-gym", *words])
    trained.save(out)
    _report(trained, rows, out)


@detector_app.command("score")
def score_detector(
    detector: Annotated[str, Argument(help="A folder, a shipped detector, or file.py:name.")],
    data: Annotated[Path, Option(help="A file, or a folder of them.")],
    label: Label = None,
    out: Annotated[Path | None, Option(help="A new folder for the report and its figures.")] = None,
) -> None:
    """Score a detector. On the data it was trained on, only the test part counts."""
    from wsn_gym.detectors.data import Data
    from wsn_gym.detectors.loading import load_detector
    from wsn_gym.inputs.specs import is_reference, load_reference

    if out and out.exists() and any(out.iterdir()):
        raise InputError(f"{out} is not empty. Use another --out.")
    loaded = load_detector(load_reference(detector) if is_reference(detector) else detector)
    _report(loaded, Data.read(data, label), out)


def _report(detector: Any, data: Any, out: Path | None) -> None:
    from wsn_gym.detectors.scoring import score
    from wsn_gym.reports.detector import score_table, write_report

    scores = score(detector, data)
    score_table(detector, scores).print()
    if out:
        write_report(out, detector, scores)
        print(f"Wrote report.html, scores.json and figures to {out}")
