"""`wsn-gym list`."""

import inspect
from typing import Annotated, Any

from rich.console import Console
from rich.table import Table
from rich.text import Text
from typer import Argument


def show_list(
    env: Annotated[str | None, Argument(help="Describe this one in full.")] = None,
) -> None:
    """List environments, scenarios and policies."""
    from wsn_gym.core.manual import describe
    from wsn_gym.envs.registry import environment_ids, load_task
    from wsn_gym.policies.registry import policy_classes, shown_name

    tasks = [load_task(env_id) for env_id in ([env] if env else environment_ids())]
    for task in tasks:
        config = task.config
        rows = [
            ("scenarios", config.scenarios),
            ("actions", config.action_modes),
            ("rewards", config.rewards),
        ]
        _print(f"{task.id}: {task.summary}", [(name, ", ".join(items)) for name, items in rows])
    policies = policy_classes(tasks[0].id if env else None)
    _print("Policies", [(shown_name(name, cls), _describe(cls)) for name, cls in policies.items()])
    if env:
        print(describe(tasks[0], tasks[0].config.from_options({})))


def _describe(cls: Any) -> str:
    summary = " ".join((inspect.getdoc(cls) or "").split("\n\n")[0].split())
    params = ", ".join(name if v is None else f"{name}={v}" for name, v in cls.parameters().items())
    return f"{summary} [{params}]" if params else summary


def _print(title: str, rows: list[tuple[str, str]]) -> None:
    table = Table(box=None, show_header=False)
    table.add_column(no_wrap=True)
    for row in rows:
        table.add_row(*map(Text, row))
    Console().print(Text(title, "bold"), table, "")
