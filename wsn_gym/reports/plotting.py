"""The look that all figures share. None needs a display."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wsn_gym.inputs.storage import MARK

_COLOURS = matplotlib.color_sequences["tab10"]
_DASHES = ("-", "--", ":", "-.")


def literal(text: str) -> str:
    """Matplotlib reads text between dollar signs as mathematics."""
    return text.replace("$", r"\$")


def new_axes(title: str, x_label: str, y_label: str, height_in: float = 4.8) -> Axes:
    axes = Figure((8, height_in), layout="constrained").subplots()
    axes.set(xlabel=literal(x_label), ylabel=literal(textwrap.fill(y_label, 50)))
    axes.set_title(literal(textwrap.fill(title, 70)), fontsize=11)
    axes.grid(alpha=0.3)
    axes.set_axisbelow(True)
    return axes


def style(index: int) -> dict[str, Any]:
    """Forty lines that can be told apart."""
    dashes, colour = divmod(index, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[dashes % len(_DASHES)]}


def add_legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str], title: str = "") -> None:
    """Beside the plot, so that it hides nothing."""
    names = [literal(textwrap.fill(label, 32)) for label in labels]
    axes.figure.legend(
        handles,
        names,
        loc="outside right center",
        fontsize=8,
        title=title or None,
        title_fontsize=8,
        frameon=False,
    )


def save(axes: Axes, stem: Path, suffixes: Sequence[str] = (".png", ".pdf")) -> Path:
    """Write the figure in each format, and return the first file."""
    figure: Any = axes.figure
    paths = [stem.with_name(stem.name + suffix) for suffix in suffixes]
    for path in paths:
        figure.savefig(path, dpi=110, metadata={"Creator": MARK})
        figure.set_layout_engine("none")  # laying it out again would change nothing
    return paths[0]
