"""Put the tables of `make results` in the docs: `python docs/collect.py RESULTS_FOLDER`."""

import re
import sys
from pathlib import Path

_DOCS, _MARK = Path(__file__).parent, "<!-- results -->"


def _fill(page: str, markdown: str) -> None:
    """What stands above the mark is written by hand."""
    tight = re.sub("-{4,}", "---", re.sub(" {2,}", " ", markdown))
    head = (_DOCS / page).read_text("utf-8").partition(_MARK)[0]
    (_DOCS / page).write_text(f"{head}{_MARK}\n\n{tight.strip()}\n", "utf-8")


if __name__ == "__main__":
    results = Path(sys.argv[1])
    tables = re.split("(?m)^(?=### )", (results / "all" / "tables.md").read_text("utf-8"))[1:]
    _fill("leaderboard.md", "".join(t for t in tables if "score against" not in t.splitlines()[0]))
    _fill(
        "papers.md", "\n".join(p.read_text("utf-8") for p in sorted(results.glob("*/verdicts.md")))
    )
