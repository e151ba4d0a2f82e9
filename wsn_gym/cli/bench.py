"""`wsn-gym bench`."""

import os
import platform
from typing import Annotated, Any

from typer import Argument, Option

from wsn_gym.cli.options import Sets, progress_bar
from wsn_gym.inputs.errors import unknown

_HEADINGS = [
    "environment",
    "interface",
    "options",
    "batch",
    "state KB",
    "µs /step",
    "x CartPole",
    "target",
]


def bench(
    env: Annotated[str | None, Argument(metavar="[ENV]", help="Time only this one.")] = None,
    group: Annotated[
        str, Option(help="headline, interfaces, features, scale, batches, policies or all.")
    ] = "headline",
    sets: Sets = None,
    seconds: Annotated[float, Option(min=0.001, help="Time to spend on each row.")] = 1.0,
    markdown: Annotated[bool, Option("--markdown", help="Print Markdown.")] = False,
) -> None:
    """Time the environments against CartPole, observations included."""
    from wsn_gym.study.workers import one_thread_each

    one_thread_each()
    from wsn_gym.envs.registry import load_task
    from wsn_gym.inputs.specs import parse_assignments
    from wsn_gym.reports.tables import Table
    from wsn_gym.timing.paths import GROUPS, paths_of

    if group not in (*GROUPS, "all"):
        raise unknown("group", group, [*GROUPS, "all"])
    cores = os.process_cpu_count()
    machine = f"{platform.machine()}, {cores} cores, Python {platform.python_version()}"
    for name in GROUPS if group == "all" else [group]:
        paths = paths_of(name, env and load_task(env).id, parse_assignments(sets or []))
        with progress_bar(animated=False) as bar:  # a drawing thread would disturb the timing
            rows = [_row(path, seconds) for path in bar.track(paths, description="Timing")]
        table = Table(f"Speed ({name}) on {machine}", _HEADINGS, rows, n_text_columns=3)
        print(table.markdown()) if markdown else table.print()


def _row(path: Any, seconds: float) -> list[str]:
    from wsn_gym.timing.speed import measure

    rate, ratio = measure(path, seconds)
    options = [f"{name}={value}" for name, value in path.options.items()]
    options += [path.variant] * bool(path.variant)
    target = "" if path.target is None else f"{path.target:g}" + " missed" * (ratio < path.target)
    numbers = f"{path.state_bytes() / 1000:,.0f}", f"{1e6 / rate:,.1f}", f"{ratio:.3g}"
    return [path.env_id, path.interface, " ".join(options), str(path.n_envs), *numbers, target]
