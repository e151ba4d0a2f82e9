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


def _is_shown(table: str) -> bool:
    """No tests or parameters, and of an attack only the usual dose. One table has all doses."""
    title = table.splitlines()[0]
    is_usual = "attack_intensity" not in title or title.endswith("intensity=1 attacker_share=0.1")
    return is_usual and " against " not in title and not title.endswith("simulation parameters")


if __name__ == "__main__":
    results = Path(sys.argv[1])
    tables = re.split("(?m)^(?=### )", (results / "all" / "tables.md").read_text("utf-8"))[1:]
    _fill("leaderboard.md", "".join(filter(_is_shown, tables)))
    _fill(
        "papers.md", "\n".join(p.read_text("utf-8") for p in sorted(results.glob("*/verdicts.md")))
    )
