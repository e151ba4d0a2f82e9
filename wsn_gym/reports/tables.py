"""Tables as text cells, and the forms they are written in. Users' text stays text in each."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text
from tabulate import tabulate

from wsn_gym.study.records import FORMAT_VERSION

_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*"},  # after a row's end they would be its options
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "≥": r"$\geq$",
    "µ": r"$\mu$",
    "²": "$^2$",
    "⁴": "$^4$",
}
_MOST_NARROW_COLUMNS = 5  # a wider table spans both columns of a page
# A spreadsheet runs text with such a start, unless the whole of it is a number.
_FORMULA_START = re.compile(r"^(?=\s*[=+\-@])(?![-+]\d*\.?\d+([eE][-+]?\d+)?\Z)")


@dataclass
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]
    notes: list[str] = field(default_factory=list)
    n_text_columns: int = 1  # aligned left; the rest are numbers
    track: str = ""  # if the table is about one track alone

    def without_empty_columns(self) -> Table:
        kept = [k for k in range(len(self.headings)) if any(row[k] for row in self.rows)]
        headings, *rows = ([row[k] for k in kept] for row in [self.headings, *self.rows])
        n_text_columns = sum(k < self.n_text_columns for k in kept)
        return replace(self, headings=headings, rows=rows, n_text_columns=n_text_columns)

    def _alignment(self) -> list[Any]:
        return ["left" if k < self.n_text_columns else "right" for k in range(len(self.headings))]

    def print(self) -> None:
        """To the terminal, never narrower than its numbers."""
        table = RichTable(
            box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 0, 0, 1)
        )
        for heading, side in zip(self.headings, self._alignment(), strict=True):
            table.add_column(Text(heading.replace(" ", "\n", 1)), justify=side, no_wrap=True)
        for row in self.rows:
            table.add_row(*map(Text, row))
        console = Console(width=10_000, highlight=False)
        console.print(Text(self.title, "bold"), table, *map(Text, self.notes), "", sep="\n")

    def markdown(self) -> str:
        headings, *rows = ([*map(_markdown, row)] for row in [self.headings, *self.rows])
        body = tabulate(
            rows,
            headings,
            "pipe",
            disable_numparse=True,
            colalign=self._alignment() if rows else None,
        )
        return (
            "\n\n".join([f"### {_markdown(self.title)}", body, *map(_markdown, self.notes)]) + "\n"
        )

    def latex(self) -> str:
        """Needs the packages booktabs and adjustbox."""
        headings, *rows = (
            " & ".join(map(_latex, row)) + r" \\" for row in [self.headings, *self.rows]
        )
        kind = "table*" if len(self.headings) > _MOST_NARROW_COLUMNS else "table"
        return "\n".join(
            [
                rf"\begin{{{kind}}}[tp]\centering",
                rf"\caption{{{_latex(self.title)}.}}",
                rf"\label{{tab:{re.sub('[^A-Za-z0-9.-]+', '-', self.title).lower()}}}\smallskip",
                r"\begin{adjustbox}{max width=\linewidth, max totalheight=0.75\textheight}",
                rf"\begin{{tabular}}{{{''.join(side[0] for side in self._alignment())}}}",
                *(r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"),
                r"\end{tabular}\end{adjustbox}\par\smallskip",
                rf"\parbox{{\linewidth}}{{\footnotesize {_latex(' '.join(self.notes))}}}",
                rf"\end{{{kind}}}",
                "",
            ]
        )


def _markdown(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", " ".join(text.split()))


def _latex(text: str) -> str:
    return text.translate(str.maketrans(_LATEX)).replace("--", "-{}-")


def write_csv(table: pd.DataFrame, path: Path, *, append: bool = False) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    safe = table.assign(format_version=table.get("format_version", FORMAT_VERSION))
    for name in safe.select_dtypes(exclude="number"):
        safe[name] = safe[name].map(
            lambda v: _FORMULA_START.sub("'", v) if isinstance(v, str) else v
        )
    safe.to_csv(path, index=False, mode="a" if append else "w", header=not append)
