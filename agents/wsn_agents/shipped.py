"""The agents that come with the package. Each folder's policy.json has the command that made it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from wsn_agents.stored import StoredAgent

WEIGHTS_FOLDER = Path(__file__).parent / "weights"


class ShippedAgent(StoredAgent):
    NAME: ClassVar[str]

    @classmethod
    def locate(cls, env_id: str, params: Mapping[str, Any]) -> Path:
        return Path(params.get("path") or WEIGHTS_FOLDER / env_id / cls.NAME)


class Ppo(ShippedAgent):
    """A NodePolicy trained with PPO."""

    NAME = "ppo"
    envs = ("WSNCluster-v0",)
