"""`wsn-gym bench`."""

import platform
from typing import Annotated

from typer import Argument, Option

from wsn_gym.cli.options import progress_bar


def bench(
    env: Annotated[str | None, Argument(metavar="[ENV]", help="Time only this one.")] = None,
    seconds: Annotated[float, Option(min=0.001, help="Time to spend on each row.")] = 1.0,
) -> None:
    """Time the environments against CartPole, observations included."""
    from wsn_gym.benchmark.workers import available_cores, one_thread_each

    one_thread_each()
    from wsn_gym.benchmark.speed import measure
    from wsn_gym.benchmark.speed_paths import HEADLINE
    from wsn_gym.envs.registry import load_task
    from wsn_gym.reports.tables import Table

    paths = [path for path in HEADLINE if env is None or path.env_id == load_task(env).id]
    rows = []
    with progress_bar(animated=False) as bar:  # a drawing thread would disturb the timing
        for path in bar.track(paths, description="Timing"):
            rate, ratio = measure(path, seconds)
            options = " ".join(f"{name}={value}" for name, value in path.options.items())
            target = (
                ""
                if path.target is None
                else f"{path.target:g}" + " missed" * (ratio < path.target)
            )
            cells = str(path.n_envs), f"{rate:,.0f}", f"{ratio:.3g}", target
            rows.append([path.env_id, path.interface, options, *cells])
    headings = ["environment", "interface", "options", "batch", "steps/s", "x CartPole", "target"]
    machine = f"{platform.machine()}, {available_cores()} cores, Python {platform.python_version()}"
    Table(f"Speed on {machine}", headings, rows, n_text_columns=3).print()
