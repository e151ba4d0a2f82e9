"""Results along a swept option: a figure for each metric, and one table for the whole sweep."""

from collections.abc import Container, Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wsn_gym.inputs.specs import key_of
from wsn_gym.reports.figures import BAND, error_bars, means_and_halves, show_shares_in_percent
from wsn_gym.reports.names import axis_label, plain_name
from wsn_gym.reports.plotting import add_legend, literal, new_axes, style
from wsn_gym.reports.standings import Standings, column_of
from wsn_gym.reports.tables import Table
from wsn_gym.study.jobs import Case

Line = dict[str, Standings]  # the standings at each value of an option


def grouped(results: Sequence[Standings], options: Container[str]) -> dict[Case, list[Standings]]:
    """Together, the results whose cases differ only in these options."""
    groups: dict[Case, list[Standings]] = {}
    for standings in results:
        case = standings.case
        others = tuple(text for text in case.varied if key_of(text) not in options)
        groups.setdefault(Case(case.env_id, case.fixed, others), []).append(standings)
    return groups


def sweep_tables(results: Sequence[Standings], swept: Sequence[str]) -> Iterator[Table]:
    """The rows of all cases that differ only in the swept options."""
    for case, sweep in grouped(results, swept).items() if swept else ():
        rows, notes = [], []
        for standings in sweep:
            table = standings.table()
            values = {plain_name(name): standings.case.varied_texts[name] for name in swept}
            rows += [values | dict(zip(table.headings, row, strict=True)) for row in table.rows]
            notes += standings.notes(table.rows, with_bounds=False)
        whole = pd.DataFrame(rows).drop(columns="decision µs").fillna("")
        yield Table(
            f"{case.title}: results by {' and '.join(swept)}",
            [*whole.columns],
            whole.to_numpy().tolist(),
            [*dict.fromkeys(notes)],
            len(swept) + table.n_text_columns,
        )


def along_sweep(title: str, option: str, line: Line, metric: str) -> Axes:
    """A metric against a swept option."""
    first = next(iter(line.values()))
    column = column_of(first.columns, metric)
    axes = new_axes(title, plain_name(option), axis_label(first.task, column))
    show_shares_in_percent(axes.yaxis, column)
    numeric = pd.to_numeric(pd.Series([*line]), errors="coerce")
    places = (numeric if numeric.notna().all() else pd.Series(range(len(line)))).sort_values()
    in_order = [[*line.items()][i] for i in places.index]
    axes.set_xticks(places, [literal(value) for value, _ in in_order])
    if sum(map(len, line)) > 30:
        axes.tick_params("x", labelrotation=30, labelrotation_mode="xtick")
    labels = list(dict.fromkeys(p for one in line.values() for p in one.episodes["policy"]))
    drawn, names, n_missing = [], [], 0
    for label in labels:
        owns = [_ran_as_swept(standings, label, option) for _, standings in in_order]
        ran_under = "; ".join(filter(None, pd.concat(owns)["ran_under"].unique()))
        names.append(f"{label} [{ran_under}]" if ran_under else label)
        means, halves = means_and_halves(owns, column)
        errors, look = error_bars(means, halves, column), style(first.place_of(label))
        n_missing += np.isnan(means).sum()
        drawn.append(axes.errorbar(places, means, errors, capsize=1.5, elinewidth=0.7, **look))
    missing = (
        f". {n_missing} of {len(labels) * len(line)} points are left out: some of their episodes "
        f"ended before the value was known, or the policy does not run under that {option}."
    )
    add_legend(axes, drawn, names, BAND + missing * bool(n_missing))
    return axes


def _ran_as_swept(standings: Standings, label: str, option: str) -> pd.DataFrame:
    own = standings.episodes[standings.episodes["policy"] == label]
    return own[~own["ran_under"].str.contains(rf"(?:^|, ){option}=")]
