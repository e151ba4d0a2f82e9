"""The curve of a training run."""

from pathlib import Path

import pandas as pd

from wsn_gym.reports.plotting import add_legend, new_axes, save, style
from wsn_gym.reports.tables import write_csv


def write_curve(
    curve: pd.DataFrame, folder: Path, title: str, score_label: str, lower_is_better: bool = False
) -> None:
    """Write `curve.csv`, and `curve.png` with a line for each stage and a star at the best point.

    Args:
        curve: A row for each validation, with `stage`, `steps` and `validation_score`.
        folder: Where the two files go.
        title: The figure's title.
        score_label: The label of its vertical axis.
        lower_is_better: Whether the best point is the lowest.

    Example:
        >>> curve = pd.DataFrame({"stage": "ppo", "steps": [0, 99], "validation_score": [1, 2]})
        >>> write_curve(curve, Path("."), "A short run", "rounds")
    """
    write_csv(curve, folder / "curve.csv")
    axes = new_axes(title, "training steps", score_label)
    lines, stages = [], list(curve["stage"].unique())
    for k, stage in enumerate(stages):
        rows = curve.index[curve["stage"] == stage]
        own = curve.loc[max(rows[0] - 1, 0) : rows[-1]]
        lines += axes.plot(own["steps"], own["validation_score"], **style(k))
    best = curve.loc[(curve["validation_score"] * (-1 if lower_is_better else 1)).idxmax()]
    lines += axes.plot(best["steps"], best["validation_score"], "k*", markersize=9)
    add_legend(axes, lines, [*stages, "kept"])
    save(axes, folder / "curve", with_pdf=False)
