"""Put the tables from `docs/results.py` in the manual: `python docs/collect.py`.

A part of a page lies between `<!-- results:NAME -->` and `<!-- /results -->`. One whose results
are not in `results/` stays as it is.
"""

import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from generate import compact

_DOCS, _RESULTS = Path(__file__).parent, Path("results")
_SUMMARY = "best published protocol", "best agent", "best other rule", "bound or oracle"


def _part(page: str, name: str) -> re.Match[str]:
    text = (_DOCS / page).read_text("utf-8")
    found = re.search(rf"(?s)<!-- results:{name} -->\n(.*?)<!-- /results -->", text)
    assert found, f"{page} has no part {name}"
    return found


def _fill(page: str, name: str, markdown: str) -> None:
    part = _part(page, name)
    before, after = part.string[: part.start(1)], part.string[part.end(1) :]
    (_DOCS / page).write_text(f"{before}\n{compact(markdown).strip()}\n\n{after}", "utf-8")


def _frame(markdown: str) -> pd.DataFrame:
    lines = [line for line in markdown.splitlines() if line.startswith("|")]
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return pd.DataFrame(rows, columns=headings)


def _markdown(table: pd.DataFrame) -> str:
    return table.fillna("").to_markdown(index=False, disable_numparse=True)


def _is_shown(table: str) -> bool:
    """No tests or parameters, and of an attack only the usual dose. One table has all doses."""
    title = table.splitlines()[0]
    is_usual = "attack_intensity" not in title or title.endswith("intensity=1 attacker_share=0.1")
    return is_usual and " against " not in title and not title.endswith("simulation parameters")


def _each_note_once(tables: Iterable[str]) -> str:
    paragraphs = (text.strip() for table in tables for text in table.split("\n\n"))
    return "\n\n".join(filter(None, dict.fromkeys(paragraphs)))


def collect_suite(name: str, text: str) -> None:
    overview, *tables = re.split("(?m)^(?=### )", text)[1:]
    _fill("leaderboard.md", name, _each_note_once(filter(_is_shown, tables)))
    rows = _frame(overview)
    rows["task"] = rows["case"].str.replace(r" (scenario|attack)=", " ", regex=True)
    rows["task"] = rows["task"].str.replace(r" \S+=\S+", "", regex=True)
    summary = pd.concat([_frame(_part("leaderboard.md", "summary")[1]), rows]).fillna("")
    summary = summary.groupby(["task", "track"], sort=False)[[*_SUMMARY]].last().reset_index()
    _fill("leaderboard.md", "summary", _markdown(summary))


def _printed(pattern: str) -> pd.DataFrame | None:
    """The rows that some runs of `bench` printed."""
    tables = [_frame(p.read_text("utf-8")) for p in sorted(_RESULTS.glob(f"printed/{pattern}.txt"))]
    return pd.concat(tables) if tables else None


def _by_size(table: pd.DataFrame) -> pd.DataFrame:
    """With the size apart from the other options, and without those that all rows share."""
    table["nodes"] = table["options"].str.extract(r"n_nodes=(\d+)").astype(int)
    usual = r"(n_nodes|max_rounds|duration_s|policy)=\S+|layout=grid|scenario=light-100|\S+\\\[\\\]"
    added = table["options"].str.replace(usual, "", regex=True).str.strip()
    table["options"] = added.str.replace("wsn_gym.timing.examples:", "").replace("", "none added")
    return table.sort_values("nodes", kind="stable")


def _across(table: pd.DataFrame, heading: str, value: str) -> pd.DataFrame:
    """A row for each set of options. Values that share a cell stand in the order of their sizes."""
    cells = table.groupby(["environment", "options", heading], sort=False)[value].agg("; ".join)
    return cells.unstack(sort=False).reset_index()


def collect_speed() -> None:
    for name, ids in ("headline", "WSN*[rg]-v0"), ("headline-attacks", "WSN*Attack-v0"):
        if (table := _printed(f"speed-headline-{ids}")) is not None:
            _fill("speed.md", name, _markdown(table))
    if (table := _printed("speed-scale-*")) is not None:
        sizes = _across(_by_size(table), "nodes", "µs /step")
        _fill("speed.md", "scale", _markdown(sizes.sort_values("environment", kind="stable")))
    if (table := _printed("speed-features-*")) is not None:
        stepped = _by_size(table).query("interface != 'command line'")  # mostly its start
        _fill("speed.md", "features", _markdown(_across(stepped, "interface", "x CartPole")))


if __name__ == "__main__":
    for suite in "clustering", "routing", "attacks":
        if (path := _RESULTS / suite / "tables.md").exists():
            collect_suite(suite, path.read_text("utf-8"))
    for path in _RESULTS.glob("*/verdicts.md"):
        if f"results:{path.parent.name} " in (_DOCS / "papers.md").read_text("utf-8"):
            _fill("papers.md", path.parent.name, path.read_text("utf-8"))
    collect_speed()
