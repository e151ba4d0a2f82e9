"""`wsn-gym reproduce`."""

import shlex
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from wsn_gym.cli.options import Jobs, run_jobs
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.storage import locked

_WSN_GYM = sys.executable, "-m", "wsn_gym.cli"


def reproduce(
    name: Annotated[str, Argument(help="shwetha, al-khatib, juneja, kadumbadi or unnam.")],
    out: Annotated[Path | None, Option(help="By default, results/NAME.")] = None,
    data: Annotated[Path | None, Option(help="Outside data, in place of simulated rows.")] = None,
    full: Annotated[
        bool, Option("--full", help="Use the paper's sizes. This takes hours.")
    ] = False,
    jobs: Jobs = None,
) -> None:
    """Run a paper's experiment, and judge its claims. The same command resumes."""
    from wsn_gym.study.workers import one_thread_each

    one_thread_each()
    from wsn_gym.reports.papers import Experiment

    out = out or Path("results") / name
    experiment = Experiment(name, out, data, full)
    shared = ["--jobs", str(jobs)] if jobs else []
    with locked(out):
        experiment.check_folder()
        for words in experiment.simulations():
            _run_in_view(words + shared)
        if trainings := [[words] for words in experiment.trainings()]:
            run_jobs(_run_quietly, trainings, "Training detectors", jobs)
        for words in experiment.leaderboards():
            _run_in_view(words + shared)
        experiment.write().print()
    print(f"Wrote verdicts.md and report.html to {out}")


def _run_in_view(words: list[str]) -> None:
    print(f"$ wsn-gym {shlex.join(words)}", flush=True)
    if status := subprocess.call([*_WSN_GYM, *words]):
        raise Exit(status)


def _run_quietly(words: list[str]) -> None:
    done = subprocess.run([*_WSN_GYM, *words], capture_output=True, text=True, check=False)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
        raise InputError(f"wsn-gym {shlex.join(words)} failed: {cause}")
