"""Rewrite the parts of the docs that come from the code: `python docs/generate.py`.

Such a part lies between `<!-- NAME ARGUMENT -->` and `<!-- end -->`.
"""

import inspect
import re
from pathlib import Path
from typing import Any

from tabulate import tabulate

from wsn_gym.core import manual
from wsn_gym.core.config import NetworkConfig
from wsn_gym.policies.registry import policy_classes, shown_name
from wsn_gym.tasks import Task, load_task

_ROOT = Path(__file__).parent.parent
_PART = re.compile(r"(<!-- (\w+) (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _line(text: str | None) -> str:
    return " ".join((text or "").split())


def options(task: Task, config: Any) -> manual.Rows:
    """Without those that all environments have."""
    common, own = NetworkConfig.model_fields, type(config).model_fields
    return {
        name: row
        for name, row in manual.options(task, config).items()
        if name not in common or own[name].description != common[name].description
    }


def policies(task: Task, config: Any) -> manual.Rows:
    def parameter(name: str, default: Any) -> str:
        return f"`{name}`" if default in (None, "") else f"`{name}={default}`"

    return {
        shown_name(name, cls): [
            _line(inspect.getdoc(cls)),
            ", ".join(parameter(*p) for p in cls.parameters().items() if p[0] not in _INNER),
        ]
        for name, cls in policy_classes(task.id).items()
    }


def levers(task: Task, config: Any) -> manual.Rows:
    return {name: [meaning] for name, meaning in config.levers.items()}


def clues(task: Task, config: Any) -> manual.Rows:
    return {name: [array.meaning] for name, array in task.telemetry.items()}


def attacks(task: Task, config: Any) -> manual.Rows:
    return {
        name: [", ".join(f"`{lever}={value}`" for lever, value in preset.items())]
        for name, preset in config.attacks.items()
    }


_INNER = ("chooser", "network")
_TABLES = {
    "options": (options, ["option", "default", "meaning"]),
    "actions": (manual.actions, ["`action`", "space and entries", "meaning"]),
    "rewards": (manual.rewards, ["`reward`", "meaning"]),
    "features": (manual.features, ["column", "meaning", "observed value"]),
    "metrics": (manual.metrics, ["metric", "meaning"]),
    "arrays": (manual.arrays, ["array", "shape and meaning"]),
    "clues": (clues, ["clue", "meaning"]),
    "levers": (levers, ["lever", "what a compromised node does"]),
    "attacks": (attacks, ["`attack`", "its levers"]),
    "policies": (policies, ["policy", "rule, and where it departs from its source", "parameters"]),
}


def _rows(kind: str, env_id: str) -> manual.Rows:
    task = load_task(env_id)
    return _TABLES[kind][0](task, task.config.from_options({}))


def _table(kind: str, env_id: str) -> str:
    """That of an attack environment holds only what the attack adds or changes."""
    headings = _TABLES[kind][1]
    if env_id == "common":
        fields = NetworkConfig.model_fields
        rows, headings = {name: [_line(f.description)] for name, f in fields.items()}, headings[::2]
    else:
        rows = _rows(kind, env_id)
        base_id = load_task(env_id).base_id
        base = _rows(kind, base_id) if base_id and kind not in ("levers", "attacks") else {}
        rows = {name: row for name, row in rows.items() if base.get(name) != row}
    text = tabulate([[f"`{name}`", *row] for name, row in rows.items()], headings, "github")
    return compact(text)


def compact(markdown: str) -> str:
    """Without a table's padding, so that one changed cell changes one line."""
    return re.sub("-{4,}", "---", re.sub(" {2,}", " ", markdown))


def _part(match: re.Match[str]) -> str:
    if match[2] == "source":
        return f"{match[1]}```py\n{(_ROOT / match[3]).read_text('utf-8')}```\n{match[4]}"
    return f"{match[1]}{_table(match[2], match[3])}\n{match[4]}"


def regenerate(text: str) -> str:
    return _PART.sub(_part, text)


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(regenerate(page.read_text("utf-8")), "utf-8")
