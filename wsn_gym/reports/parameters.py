"""The table of simulation parameters, as a paper states them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import EngFormatter

from wsn_gym.reports.names import words_and_unit
from wsn_gym.reports.tables import Table
from wsn_gym.study.jobs import Case

_MOST_LISTED = 6
_NOTE = (
    "Where a parameter has several values, each was used in some of the tables. An option in "
    "the last column can be given to gym.make or to --set."
)

# For each case, each policy's label and its parameters.
Settings = Mapping[Case, Sequence[tuple[str, Mapping[str, Any]]]]


def parameter_tables(settings: Settings, seeds: Sequence[int]) -> Iterator[Table]:
    """One for each environment and scenario."""
    worlds: dict[str, list[Case]] = {}
    for case in settings:
        worlds.setdefault(f"{case.env_id} scenario={case.config().scenario}", []).append(case)
    for title, cases in worlds.items():
        values: dict[tuple[str, str], dict[str, None]] = {}  # each row's distinct values, in order
        for words, text, option in (row for case in cases for row in _options(case.config())):
            values.setdefault((words, option), {})[text] = None
        values["networks, each with its own seed", ""] = {str(len(seeds)): None}
        for label, parameters in (policy for case in cases for policy in settings[case]):
            for name, value in parameters.items():
                words, unit = words_and_unit(name)
                if name != "path" and (text := _text(value, unit)):  # a path is of one machine
                    values.setdefault((f"{label}: {words}", ""), {})[text] = None
        rows = [[words, "; ".join(texts), option] for (words, option), texts in values.items()]
        headings = ["parameter", "value", "option"]
        yield Table(f"{title}: simulation parameters", headings, rows, [_NOTE], n_text_columns=3)


def _options(config: Any) -> Iterator[tuple[str, str, str]]:
    idle = config.idle_options()
    for name, value in config:
        words, unit = words_and_unit(name)
        if name not in idle and (text := _text(value, unit)):
            yield words, text, name


def _text(value: Any, unit: str) -> str:
    """It is empty for an option that is not set."""
    match value:
        case None:
            return ""
        case bool() | str():
            return str(value)
        case int() | float() if unit.startswith("J") and 0 < value < 0.01:
            return EngFormatter(unit, usetex=False, useMathText=False)(value)
        case int():
            return f"{value} {unit}".strip()
        case float():
            return f"{value:g} {unit}".strip()
        case tuple() | list() if len(value) > _MOST_LISTED and np.ndim(value) > 1:
            return f"{len(value)} given points"
        case tuple() | list() if len(value) > _MOST_LISTED and np.isreal(value).all():
            return f"{len(value)} values from {min(value):g} to {_text(max(value), unit)}"
        case tuple() | list():
            listed = ", ".join(_text(item, "") for item in value)
            return f"({listed}) {unit}".strip() if value else ""
    return str(getattr(value, "name", getattr(value, "__name__", value)))
