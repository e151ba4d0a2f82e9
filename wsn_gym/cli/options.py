"""Options and progress bars that several commands share."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import as_completed
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated, Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from typer import Argument, Option

from wsn_gym.study.workers import as_here, open_executor

Env = Annotated[str, Argument(metavar="ENV", help="An environment id; see `wsn-gym list`.")]
Sets = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="An option of the environment. May be repeated."),
]
Policies = Annotated[
    list[str] | None,
    Option(
        "--policy",
        metavar="[LABEL=]SPEC[,KEY=VALUE...]",
        help="A name, a folder, an SB3 zip, file.py:Class or module:Class. May be repeated.",
    ),
]
RankBy = Annotated[
    str | None,
    Option(metavar="METRIC", help="The metric to judge by, or file.py:name of your own."),
]
LowerIsBetter = Annotated[bool, Option("--lower-is-better", help="Less of that metric is better.")]
Jobs = Annotated[
    int | None, Option(min=1, help="Jobs to run at once. By default, one for each core or worker.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on instead.")
]


WORDS: ContextVar[Sequence[str]] = ContextVar("words", default=())  # of the running command


def command_line(replaced: Mapping[str, str] = {}) -> str:
    """The running command, for the records, with some of its words `replaced`."""
    return shlex.join(["wsn-gym", *(replaced.get(word, word) for word in WORDS.get())])


def with_ranking(sets: Sequence[str] | None, rank_by: str | None, lower: bool) -> list[str]:
    """Turn `--rank-by` and `--lower-is-better` into options.

    Args:
        sets: The texts of `--set`.
        rank_by: That of `--rank-by`.
        lower: Whether `--lower-is-better` was given.

    Returns:
        All as `key=value` texts.

    Example:
        >>> with_ranking(["n_nodes=20"], "pdr", False)
        ['n_nodes=20', 'rank_by=pdr']
    """
    return [
        *(sets or ()),
        *[f"rank_by={rank_by}"] * bool(rank_by),
        *["lower_is_better=true"] * lower,
    ]


def progress_bar(animated: bool = True) -> Progress:
    """On standard error, so that tables can be piped."""
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    console = Console(stderr=True, force_jupyter=False)  # a notebook's bar would need ipywidgets
    return Progress(*columns, console=console, auto_refresh=animated)


@contextmanager
def late_progress() -> Iterator[Callable[[int, int, str], None]]:
    """A progress bar that appears at its first report, so that an early error stands alone.

    Returns:
        A context that gives a function of (done, total, text).

    Example:
        >>> with late_progress() as report:
        ...     report(1, 2, "Working")
    """
    bar = progress_bar()
    task = bar.add_task("")

    def report(done: int, total: int, text: str) -> None:
        bar.update(task, completed=done, total=total, description=text)
        bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def run_jobs(
    work: Callable[..., Any],
    calls: Sequence[Sequence[Any]],
    title: str,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Any]:
    """Call a function many times, in parallel, under a progress bar.

    Args:
        work: A function that other processes can import.
        calls: The arguments of each call.
        title: The text beside the bar.
        jobs: How many calls run at once. By default, one for each core or worker.
        scheduler: The address of a Dask scheduler. By default they run on this machine.

    Returns:
        The results, in the order of `calls`.

    Example:
        >>> run_jobs(pow, [(2, 3), (3, 2)], "Powers", jobs=1)
        [8, 9]
    """
    with open_executor(jobs, scheduler) as executor, progress_bar() as bar:
        futures = [executor.submit(as_here(work), *call) for call in calls]
        for future in bar.track(as_completed(futures), len(futures), description=title):
            future.result()  # so that the first error ends the command
        return [future.result() for future in futures]
