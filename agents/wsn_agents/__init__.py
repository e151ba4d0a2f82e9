"""Learning agents for wsn-gym. Torch loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wsn_agents.attacker import AttackerEnv
    from wsn_agents.folder import save
    from wsn_agents.node_policy import NodePolicy

__all__ = ["AttackerEnv", "NodePolicy", "save"]

_HOMES = {"AttackerEnv": "attacker", "NodePolicy": "node_policy", "save": "folder"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wsn_agents' has no attribute {name!r}")
    return getattr(import_module(f"wsn_agents.{_HOMES[name]}"), name)
