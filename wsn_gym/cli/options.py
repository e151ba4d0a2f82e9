"""Options and progress bars that several commands share."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Annotated

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn
from typer import Argument, Option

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


def progress_bar(animated: bool = True) -> Progress:
    """On standard error, so that tables can be piped."""
    columns = *Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=Console(stderr=True), auto_refresh=animated)


@contextmanager
def late_progress() -> Iterator[Callable[[int, int, str], None]]:
    """A function of (done, total, text). The bar appears at its first call, after any error."""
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
