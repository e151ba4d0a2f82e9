"""One HTML file that holds its tables, figures, style and script."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader

from wsn_gym.reports.tables import Table


class Section(NamedTuple):
    """The reader can choose among the sections that name a case, and among their tracks."""

    tables: list[Table]
    figures: list[Path]  # PNG files
    heading: str = ""
    case: str = ""
    track: str = ""
    folded: bool = False  # behind its heading


def write_page(
    path: Path,
    title: str,
    remarks: Sequence[str],
    sections: Sequence[Section],
    findings: Sequence[str] = (),
) -> None:
    templates = Environment(loader=PackageLoader("wsn_gym.reports", "."), autoescape=True)
    templates.filters["base64"] = lambda file: base64.b64encode(file.read_bytes()).decode()
    choices = {
        name: [*filter(None, dict.fromkeys(getattr(section, name) for section in sections))]
        for name in ("case", "track")
    }
    page = templates.get_template("page.html").stream(
        title=title, findings=findings, remarks=remarks, sections=sections, choices=choices
    )
    page.dump(str(path), "utf-8")
