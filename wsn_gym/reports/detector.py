"""A detector's score report."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn import metrics

from wsn_gym.detectors.scoring import Scores
from wsn_gym.reports.page import Section, write_page
from wsn_gym.reports.plotting import (
    SMALL_PT,
    add_legend,
    line_style,
    literal,
    new_axes,
    save,
    style,
)
from wsn_gym.reports.standings import number
from wsn_gym.reports.tables import Table

FORMAT_VERSION = 1
_MOST_POINTS = 5000


def score_table(detector: Any, scores: Scores) -> Table:
    """Metrics down the side; the detector, the trivial answers and each class across."""
    notes = getattr(detector, "notes", {})
    both = (
        scores.overall if scores.by_class is None else pd.concat([scores.overall, scores.by_class])
    )
    rows = [
        [str(name), *(number(v, ",.0f" if name == "rows" else ".4f") for v in values)]
        for name, values in both.items()
    ]
    costs = [f"Inference takes {scores.inference_us:.1f} µs a node."]
    if "training_s" in notes:
        costs.append(f"Training took {notes['training_s']:.0f} s.")
    if "learning" in notes:
        epoch_s = np.mean([point["seconds"] for point in notes["learning"]])
        costs.append(
            f"An epoch took {epoch_s:.1f} s. Weights take {notes['parameters'] / 250:.0f} KB."
        )
    reasons = ", ".join(f"{name} ({why})" for name, why in notes.get("left_out", {}).items())
    left_out = [f"These columns are not features: {reasons}."] if reasons else []
    title = f"{detector.name} on {scores.part} ({len(scores.truth):,} rows)"
    return Table(title, ["metric", *map(str, both.index)], rows, [" ".join(costs), *left_out])


def write_report(folder: Path, detector: Any, scores: Scores) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    notes, table = getattr(detector, "notes", {}), score_table(detector, scores)
    drawn = [
        *(_forecast(scores) if scores.by_class is None else _classes(scores)),
        *_history(notes),
    ]
    figures = [save(axes, folder / name) for name, axes in drawn]
    frames = {"overall": scores.overall, "by_class": scores.by_class}
    summary = {
        name: json.loads(f.to_json(orient="index")) for name, f in frames.items() if f is not None
    }
    (folder / "scores.json").write_text(
        json.dumps({"format_version": FORMAT_VERSION, "part": scores.part, **summary}, indent=1)
    )
    write_page(
        folder / "report.html",
        f"Detector {detector.name}",
        [notes.get("command", "")],
        [Section([table], figures)],
    )


def _forecast(scores: Scores) -> Iterator[tuple[str, Axes]]:
    axes = new_axes("Forecast of the next round", "energy spent (mJ)", "forecast (mJ)")
    every = -(-len(scores.truth) // _MOST_POINTS)
    axes.plot(1e3 * scores.truth[::every], 1e3 * scores.predicted[::every], ".", alpha=0.3, ms=3)
    axes.axline((0, 0), slope=1, color="k", linewidth=0.8)
    yield "forecast", axes


def _classes(scores: Scores) -> Iterator[tuple[str, Axes]]:
    names, every = scores.outputs, range(len(scores.outputs))
    counts = metrics.confusion_matrix(scores.truth, scores.predicted.argmax(axis=1), labels=every)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(1)
    axes = new_axes(
        "Confusion matrix: rows, shaded by share of the true class", "predicted", "true"
    )
    axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
    axes.grid(False)
    axes.set_xticks(every, map(literal, names), rotation=30, ha="right")
    axes.set_yticks(every, map(literal, names))
    for (row, column), count in np.ndenumerate(counts):
        axes.text(
            column,
            row,
            f"{count:,}",
            ha="center",
            va="center",
            size=SMALL_PT - 1,
            c="w" if shares[row, column] > 0.5 else "k",
        )
    yield "confusion", axes

    roc = new_axes("ROC, each class against the rest", "false positive rate", "true positive rate")
    pr = new_axes("Precision and recall, each class against the rest", "recall", "precision")
    present: Any = np.unique(scores.truth) if np.ptp(scores.truth) else []
    for k in present:
        judged = scores.truth == k, scores.predicted[:, k].round(5)
        roc.plot(*metrics.roc_curve(*judged)[:2], **line_style(k))
        pr.plot(
            *metrics.precision_recall_curve(*judged, drop_intermediate=True)[1::-1], **line_style(k)
        )
    for name, axes in ("roc", roc), ("precision_recall", pr):
        add_legend(axes, axes.get_lines(), [names[k] for k in present])
        yield name, axes


def _history(notes: dict[str, Any]) -> Iterator[tuple[str, Axes]]:
    if "learning" in notes:
        axes, curve = new_axes("Learning curve", "epoch", "loss"), pd.DataFrame(notes["learning"])
        parts = ["training", "validation"]
        for k, part in enumerate(parts):
            axes.plot(curve.index + 1, curve[part], **style(k))
        add_legend(axes, axes.get_lines(), parts)
        axes.locator_params("x", integer=True)
        yield "learning", axes
    if selection := notes.get("selection"):
        axes = new_axes(
            f"Feature selection by {selection['method']}", "iteration", "fitness (less is better)"
        )
        axes.plot(range(1, len(selection["fitness"]) + 1), selection["fitness"])
        yield "convergence", axes
        weights = pd.Series(selection["weights"]).sort_values()
        axes = new_axes(
            "Features, kept above 0.5",
            "coordinate of the best point",
            "",
            0.9 + 0.13 * len(weights),
        )
        axes.barh(
            [*map(literal, weights.index)], weights, color=np.where(weights > 0.5, "C0", "0.7")
        )
        yield "features", axes
