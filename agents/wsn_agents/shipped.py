"""The agents that come with the package. Each folder's policy.json has the command that made it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

from wsn_agents.stored import StoredAgent
from wsn_baselines.routing.protocol import TrickleProtocol
from wsn_gym import TUNED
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


class Grpo(ShippedAgent):
    """A graph network that picks the heads. It learned with `grpo`, from reward alone."""

    NAME = "grpo"
    envs: ClassVar[tuple[str, ...]] = ("WSNCluster-v0",)
    tags: ClassVar[Sequence[str]] = ("learned", "centralised")


class GrpoLocal(Grpo):
    """`grpo`, in which a node reads only its own row and its neighbours' messages."""

    NAME = "grpo-local"
    tags = ("learned",)


class GrpoRelays(Grpo):
    """`grpo` for the track `forward`. It picks the heads, and prices them as relays."""

    NAME = "grpo-relays"


class GrpoSink(Grpo):
    """`grpo` that also steers the sink."""

    NAME = "grpo-sink"

    @classmethod
    def suits(cls, config: Any) -> bool:
        return bool(config.steers)


class GrpoGuard(Grpo):
    """`grpo` that learned under attack, from reward alone. It also reads the detector's columns."""

    NAME = "grpo-guard"
    envs = ("WSNClusterAttack-v0",)


class EsGuard(ShippedAgent):
    """A small network that sets the six `weights` and the quarantine.

    It reads the detector's columns and a few counters, and learned with `es` from reward alone.
    """

    NAME = "es-guard"
    envs = ("WSNRoutingAttack-v0",)
    tags = Grpo.tags


class Es(ShippedAgent, TrickleProtocol):
    """A small network that each node runs on its own row. It learned with `es`, from reward alone.

    It sets the node's rank penalty, relay cost and power. With `end=first_death` it takes weights
    that learned to save energy. Its timers are tuned as those of `rpl-tuned` are.
    """

    NAME = "es"

    def _folder(self) -> Path:
        if self.config.end == "first_death" and not self.params.get("path"):
            return shipped_folder(self.env_id, "es-lifetime")
        return super()._folder()

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        stored = {k: v for k, v in super().needs(env_id, params).items() if k not in cls.timers}
        return stored | {k: params[k] for k in cls.timers if params.get(k) is not TUNED}


class Ppo(ShippedAgent):
    """Stable-Baselines3's PPO with a NodePolicy, trained on reward alone.

    It is marked as centralised because in routing it sets weights for the whole network.
    """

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
