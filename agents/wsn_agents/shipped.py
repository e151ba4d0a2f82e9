"""The agents that come with the package. Each folder's policy.json has the command that made it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar

from wsn_agents.stored import StoredAgent
from wsn_gym.tasks import load_task

WEIGHTS_FOLDER = Path(__file__).parent / "weights"


def shipped_folder(env_id: str, name: str) -> Path:
    """Under attack, an agent with no weights of its own runs those trained in peace."""
    own = WEIGHTS_FOLDER / env_id / name
    return own if own.is_dir() else WEIGHTS_FOLDER / (load_task(env_id).base_id or env_id) / name


class ShippedAgent(StoredAgent):
    NAME: ClassVar[str]

    @classmethod
    def locate(cls, env_id: str, params: Mapping[str, Any]) -> Path:
        return Path(params.get("path") or shipped_folder(env_id, cls.NAME))


class Ppo(ShippedAgent):
    """A NodePolicy, pre-trained on exact gradients and then trained with PPO."""

    NAME = "ppo"
    envs = ("WSNCluster-v0", "WSNRouting-v0", "WSNClusterAttack-v0", "WSNRoutingAttack-v0")
    tags = ("learned", "centralised")


class UndefendedPpo(ShippedAgent):
    """The `ppo` of the environment without attacks. It never quarantines."""

    NAME = "ppo"
    envs = ("WSNClusterAttack-v0", "WSNRoutingAttack-v0")
    tags = Ppo.tags

    @classmethod
    def locate(cls, env_id: str, params: Mapping[str, Any]) -> Path:
        return super().locate(load_task(env_id).base_id, params)


class Mappo(ShippedAgent):
    """One network that each node runs on its own row, trained with multi-agent PPO."""

    NAME = "mappo"
    envs = ("WSNCluster-v0", "WSNRouting-v0")


class Dqn(ShippedAgent):
    """DQN, choosing when to re-elect and how many heads."""

    NAME = "dqn"
    envs = ("WSNCluster-v0",)
    tags = Ppo.tags


class Dbn(ShippedAgent):
    """The deep belief network of Kadumbadi et al. (2025), picking each node's next hop."""

    NAME = "dbn"
    envs = ("WSNRouting-v0",)
    tags = Ppo.tags


class Dnn(ShippedAgent):
    """`dbn`, or on clusters `dbn-rl-mrfo`, with a network that had no pre-training."""

    NAME = "dnn"
    ROUTES_AS_TRAINED = False  # it stands beside `dbn-rl-mrfo`, so MRFO picks its heads too
    envs = ("WSNCluster-v0", "WSNRouting-v0")
    tags = Ppo.tags
