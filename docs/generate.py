"""Rewrite the parts of the docs that come from the code: `python docs/generate.py`.

Such a part lies between `<!-- NAME ARGUMENT -->` and `<!-- end -->`.
"""

import inspect
import re
from pathlib import Path
from typing import Any

from tabulate import tabulate

from wsn_gym.core.config import NetworkConfig
from wsn_gym.envs.registry import load_task
from wsn_gym.policies.registry import policy_classes, shown_name

_PART = re.compile(r"(<!-- (\w+) (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)


def _line(text: str | None) -> str:
    return " ".join((text or "").split())


def options(env_id: str) -> dict[str, list[str]]:
    """Those of one environment, or with `common` those that all have."""
    common = NetworkConfig.model_fields
    if env_id == "common":
        return {name: [_line(field.description)] for name, field in common.items()}
    config = load_task(env_id).config.from_options({})
    fields = type(config).model_fields
    return {
        name: [f"`{value!r}`", _line(fields[name].description)]
        for name, value in config
        if name not in common or fields[name].description != common[name].description
    }


def features(env_id: str) -> dict[str, list[str]]:
    task = load_task(env_id)
    found = task.features(task.config.from_options({}))
    return {re.sub(r"_\d$", "_0…9", feature.name): [feature.meaning] for feature in found}


def metrics(env_id: str) -> dict[str, list[str]]:
    return {name: [meaning] for name, meaning in load_task(env_id).metric_meanings.items()}


def arrays(env_id: str) -> dict[str, list[str]]:
    return {name: [array.meaning] for name, array in load_task(env_id).exposed.items()}


def policies(env_id: str) -> dict[str, list[str]]:
    def parameter(name: str, default: Any) -> str:
        return f"`{name}`" if default in (None, "") else f"`{name}={default}`"

    return {
        shown_name(name, cls): [
            _line(inspect.getdoc(cls)),
            ", ".join(parameter(*p) for p in cls.parameters().items() if p[0] not in _INNER),
        ]
        for name, cls in policy_classes(env_id).items()
    }


_INNER = ("chooser", "network")
_TABLES = {
    "options": (options, ["option", "default", "meaning"]),
    "features": (features, ["column", "meaning"]),
    "metrics": (metrics, ["metric", "meaning"]),
    "arrays": (arrays, ["array", "shape and meaning"]),
    "policies": (policies, ["policy", "rule, and where it departs from its source", "parameters"]),
}


def _table(match: re.Match[str]) -> str:
    (describe, headings), env_id = _TABLES[match[2]], match[3]
    rows = describe(env_id)
    if env_id == "common":
        headings = headings[::2]
    elif base_id := load_task(env_id).base_id:  # only what the attack adds or changes
        base = describe(base_id)
        rows = {name: row for name, row in rows.items() if base.get(name) != row}
    text = tabulate([[f"`{name}`", *row] for name, row in rows.items()], headings, "github")
    return f"{match[1]}{re.sub('-{4,}', '---', re.sub(' {2,}', ' ', text))}\n{match[4]}"


def regenerate(text: str) -> str:
    return _PART.sub(_table, text)


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(regenerate(page.read_text("utf-8")), "utf-8")
