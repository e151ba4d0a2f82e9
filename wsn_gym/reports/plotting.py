"""The look that all figures share: one column of a journal, readable in greyscale."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from wsn_gym.inputs.storage import MARK

_WIDTH_IN, SMALL_PT, _LABEL_PT = 3.4, 7, 8
_LEGEND_CHARS, _LEGEND_LINE_IN = 54, 0.14
# Okabe and Ito's colours, which colour-blind readers can tell apart, without their pale yellow.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#000000", "#cc79a7", "#e69f00", "#56b4e9")
_DASHES = ("-", "--", ":", "-.")
_MARKERS = "os^Dvx*P<+>h1"


def literal(text: str) -> str:
    """Matplotlib reads text between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def new_axes(title: str, x_label: str, y_label: str, height_in: float = 2.4) -> Axes:
    axes = Figure((_WIDTH_IN, height_in), layout="constrained").subplots()
    axes.set_xlabel(literal(textwrap.fill(x_label, 40)), fontsize=_LABEL_PT)
    axes.set_ylabel(literal(textwrap.fill(y_label, 26)), fontsize=_LABEL_PT)
    axes.figure.suptitle(literal(textwrap.fill(title, 56)), fontsize=SMALL_PT)
    axes.tick_params(labelsize=SMALL_PT)
    for axis in axes.xaxis, axes.yaxis:
        axis.get_offset_text().set_fontsize(SMALL_PT)
    axes.grid(alpha=0.3, linewidth=0.5)
    axes.set_axisbelow(True)
    return axes


def style(index: int) -> dict[str, Any]:
    """Even without colour, 52 lines all differ."""
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linewidth": 1,
        "markersize": 3.5,
        "markeredgewidth": 0.7,
        "markerfacecolor": "white",
    }


def line_style(index: int) -> dict[str, Any]:
    """For a line of many points. Markers are staggered, so that equal lines hide none."""
    return style(index) | {"markevery": (0.02 + 0.037 * index % 0.15, 0.15)}


def add_legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str], title: str = "") -> None:
    """Below the plot, so that it hides nothing. The figure grows to hold it."""
    figure: Any = axes.figure
    n_columns = max(1, min(3, _LEGEND_CHARS // (6 + max(map(len, labels), default=0))))
    names = [literal(textwrap.fill(label, _LEGEND_CHARS - 6)) for label in labels]
    title = literal(textwrap.fill(title, _LEGEND_CHARS))
    n_lines = len("\n".join(names).splitlines()) / n_columns + len(title.splitlines())
    figure.set_figheight(figure.get_figheight() + _LEGEND_LINE_IN * n_lines)
    figure.legend(
        handles,
        names,
        loc="outside lower center",
        ncols=n_columns,
        title=title or None,
        fontsize=SMALL_PT,
        title_fontsize=SMALL_PT,
        frameon=False,
        handlelength=3,
        columnspacing=1,
        labelspacing=0.3,
    )


def save(axes: Axes, stem: Path, with_pdf: bool = True) -> Path:
    """Write a PNG file, and return it. The PDF has no title, because a paper gives a caption."""
    figure: Any = axes.figure
    png, pdf = (stem.with_name(stem.name + suffix) for suffix in (".png", ".pdf"))
    figure.savefig(png, dpi=180, metadata={"Creator": MARK})
    if with_pdf:
        figure.set_layout_engine("none")  # laying it out again would change nothing
        title = figure.texts[0]
        top_in = title.get_window_extent(dpi=figure.dpi).y0 / figure.dpi
        title.set_visible(False)
        # Publishers refuse the Type 3 fonts that Matplotlib embeds by default.
        with matplotlib.rc_context({"pdf.fonttype": 42}):
            page = Bbox.from_extents(0, 0, _WIDTH_IN, top_in)
            figure.savefig(pdf, bbox_inches=page, metadata={"Creator": MARK})
    return png
