"""One HTML file that holds its tables, figures, style and script."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

from wsn_gym.reports.tables import Table


class Section(NamedTuple):
    tables: list[Table]
    figures: list[Path]  # PNG files
    heading: str = ""


def write_page(path: Path, title: str, remarks: Sequence[str], sections: Sequence[Section]) -> None:
    templates = Environment(loader=PackageLoader("wsn_gym.reports", "."), autoescape=True)
    templates.filters["base64"] = lambda file: base64.b64encode(file.read_bytes()).decode()
    page = templates.get_template("page.html").stream(
        title=title, remarks=remarks, sections=sections
    )
    page.dump(str(path), "utf-8")
