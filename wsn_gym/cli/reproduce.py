"""`wsn-gym reproduce`."""

import shlex
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from wsn_gym.cli.options import Jobs
from wsn_gym.inputs.storage import locked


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
    from wsn_gym.reports.papers import Experiment

    out = out or Path("results") / name
    experiment = Experiment(name, out, data, full)
    with locked(out):
        experiment.check_folder()
        for words in experiment.commands():
            words += ["--jobs", str(jobs)] if jobs and words[0] != "detector" else []
            print(f"$ wsn-gym {shlex.join(words)}", flush=True)
            if status := subprocess.call([sys.executable, "-m", "wsn_gym.cli", *words]):
                raise Exit(status)
        experiment.write().print()
    print(f"Wrote verdicts.md and report.html to {out}")
