"""The entry point, which gathers the commands."""

import sys
from importlib.metadata import entry_points

import typer

from wsn_gym.cli.bench import bench
from wsn_gym.cli.detector import dataset, detector_app
from wsn_gym.cli.leaderboard import leaderboard
from wsn_gym.cli.listing import show_list
from wsn_gym.cli.options import WORDS
from wsn_gym.cli.reproduce import reproduce
from wsn_gym.cli.watch import watch
from wsn_gym.inputs.errors import InputError


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="A fast, fair benchmark for wireless sensor networks.",
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.command("list")(show_list)
    for command in leaderboard, watch, dataset, reproduce, bench:
        app.command()(command)
    app.add_typer(detector_app, name="detector")
    for point in entry_points(group="wsn_gym.commands"):
        app.command(point.name)(point.load())
    return app


def main(args: list[str] | None = None) -> None:
    """Bad input ends in one line and exit status 2."""
    WORDS.set(sys.argv[1:] if args is None else args)
    try:
        build_app()(args, prog_name="wsn-gym")
    except (InputError, OSError, MemoryError) as error:
        print(f"Error: {' '.join(str(error).split())}", file=sys.stderr)
        sys.exit(2)
