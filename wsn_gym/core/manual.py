"""An environment's tables of actions, columns, options and metrics, from its own declarations.

`help(env)`, `wsn-gym list` and the pages in docs/ all show these.
"""

import re
import textwrap
from collections.abc import Callable
from typing import Any

from wsn_gym.core.features import appended_features
from wsn_gym.core.task import Task

Rows = dict[str, list[str]]  # a name -> the other cells of its row


def actions(task: Task, config: Any) -> Rows:
    rows = {}
    for name, mode in task.actions.items():
        parts = [f"`{entry}`" for entry in mode.shared]
        if mode.per_node:
            *others, last = (f"`{entry}`" for entry in mode.per_node)
            listed = f"{', '.join(others)} and {last}" if others else last
            parts.append(f"for each node in turn, {listed}")
        rows[name] = [f"`{type(mode.space(1)).__name__}`: {', '.join(parts)}", mode.meaning]
    return rows


def rewards(task: Task, config: Any) -> Rows:
    return {name: [task.reward_meanings.get(name, "")] for name in config.rewards}


def features(task: Task, config: Any) -> Rows:
    return {
        re.sub(r"_\d$", "_0…9", feature.name): [feature.meaning, f"`{feature.formula}`"]
        for feature in (*task.features(config), *appended_features(config))
    }


def options(task: Task, config: Any) -> Rows:
    fields = type(config).model_fields
    return {
        name: [f"`{value!r:.80}`", " ".join((fields[name].description or "").split())]
        for name, value in config
    }


def metrics(task: Task, config: Any) -> Rows:
    return {name: [meaning] for name, meaning in task.under(config).metric_meanings.items()}


def arrays(task: Task, config: Any) -> Rows:
    return {name: [array.meaning] for name, array in task.exposed.items()}


_SECTIONS: dict[str, Callable[[Task, Any], Rows]] = {
    "Action modes, chosen with `action=`": actions,
    "Rewards, chosen with `reward=`": rewards,
    "Columns of a node's row. Each formula turns the physical value x into the observed one, "
    "which is then kept between 0 and 1": features,
    "Options, with their present values": options,
    'Metrics, in the last step\'s `info["metrics"]`': metrics,
    "Arrays that your own reward, features, metrics and events can read": arrays,
}


def describe(task: Task, config: Any) -> str:
    """The whole environment, as plain text."""
    parts = [f"{task.id}: {task.summary}", task.description]
    for title, rows_of in _SECTIONS.items():
        lines = [textwrap.fill(f"{title}:", 92)]
        for name, (first, *others) in rows_of(task, config).items():
            if rows_of is options:
                text = f"{name}={first.strip('`')}: {others[0]}"
            elif rows_of is features:
                text = f"{name}: {first} It is observed as {others[0]}."
            else:
                text = f"{name}: {'. '.join([first, *others])}"
            lines.append(textwrap.fill(text, 92, initial_indent="  ", subsequent_indent="      "))
        parts.append("\n".join(lines))
    return "\n\n".join(part if "\n" in part else textwrap.fill(part, 92) for part in parts if part)
