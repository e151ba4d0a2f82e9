"""Trained agents on disk, as policies."""

import functools
import zipfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from wsn_agents.folder import (
    DESCRIPTION,
    describe_space,
    load_network,
    no_rate,
    read_classes,
    read_description,
)
from wsn_agents.from_reward.actor import Actor, prices_relays
from wsn_agents.node_policy import NodePolicy
from wsn_gym import InputError, Policy
from wsn_gym.compiling import Array
from wsn_gym.models import ModelPolicy, NodeBox, refuse_wrapped
from wsn_gym.storage import reading
from wsn_gym.tasks import load_task


class StoredAgent(ModelPolicy):
    """The agent in a policy folder. It reads the columns it was trained on, by name."""

    tags: ClassVar[Sequence[str]] = ("learned",)
    ROUTES_AS_TRAINED: ClassVar[bool] = True
    path: str = ""
    network: Any = None

    def __init__(self, env: Any, seed: int | None = None, **params: Any) -> None:
        super().__init__(env, seed, **params)
        path = self._folder()
        self.path, description = str(path), self.describe(path)
        names = tuple(description["feature_names"])
        if absent := [name for name in names if name not in self.feature_names]:
            raise InputError(
                f"{path} needs the columns {absent}. Give the features, detectors, heights or "
                "sink_speed_m_per_step with which it was trained."
            )
        self._picked = (
            None if names == self.feature_names else [*map(self.feature_names.index, names)]
        )
        mode = load_task(description["env"]).actions[self.config.action]
        mode, n_nodes = mode._replace(steers=description["steers"]), self.config.n_nodes
        self._by_row = description["one_row"]
        network, kwargs = self._network_of(path)
        classes = network, kwargs.get("features_extractor_class")
        whole, extractor = (getattr(c, "takes_any_size", False) for c in classes)
        any_size = whole or self._by_row or (extractor and not mode.per_node)
        if not any_size and description["n_nodes"] != self.config.n_nodes:
            raise InputError(
                f"{path} is not a NodePolicy, so it runs only at n_nodes={description['n_nodes']}."
            )
        features = [self.feature(name) for name in names]
        rows, own = (None, mode.of_one_node()) if self._by_row else (n_nodes, mode)
        seen = NodeBox(description["env"], rows, features, own, description["requires"])
        self._masked = description["masked"] and mode.masks is not None
        actions = mode.node_space(n_nodes) if self._by_row else mode.space(n_nodes)
        self._network = self._load(path, seen, actions)
        if hasattr(self._network, "as_router"):  # a part of a protocol, which reads by name itself
            settings = description["router"] if self.ROUTES_AS_TRAINED else {}
            self._network, self._picked = self._network.as_router(env, self.seed, **settings), None

    def reseed(self, seed: Any) -> None:
        super().reseed(seed)
        if isinstance(network := getattr(self, "_network", None), Policy):
            network.reseed(seed)

    def _folder(self) -> Path:
        return self.locate(self.env_id, self.params)

    @classmethod
    def locate(cls, env_id: str, params: Mapping[str, Any]) -> Path:
        return Path(params["path"])

    @classmethod
    def describe(cls, path: Path) -> dict[str, Any]:
        return read_description(path)

    @classmethod
    def _network_of(cls, path: Path) -> tuple[Any, Mapping[str, Any]]:
        """Its class and its settings."""
        with reading(path / DESCRIPTION):
            return read_classes(path)

    def _load(self, path: Path, seen: NodeBox, actions: Any) -> Any:
        return load_network(path, seen, actions, self.network)

    @classmethod
    def needs(cls, env_id: str, params: Mapping[str, Any]) -> dict[str, Any]:
        description = cls.describe(path := cls.locate(env_id, params))
        if description["env"] not in (env_id, load_task(env_id).base_id):
            raise InputError(f"{path} was trained on {description['env']}, not {env_id}.")
        return dict(description["requires"])

    @classmethod
    def tags_of(cls, params: Mapping[str, Any]) -> Sequence[str]:
        return cls._tags_in(Path(params["path"])) if params.get("path") else cls.tags

    @classmethod
    def _tags_in(cls, path: Path) -> Sequence[str]:
        """An agent is centralised unless each node can work out its own action."""
        description, (network, kwargs) = cls.describe(path), cls._network_of(path)
        mode = load_task(description["env"]).actions[description["requires"]["action"]]
        reads_others = kwargs.get("hops") or mode.shared or "parent" in mode.per_node
        local = issubclass(network, NodePolicy) and not (reads_others or description["steers"])
        local |= description["one_row"]
        pooled = mode.shared or description["steers"] or prices_relays(mode.per_node)
        if issubclass(network, Actor) and not pooled:
            local = kwargs.get("network") == "row" or bool(kwargs.get("local"))
        return ("learned",) if local else ("learned", "centralised")

    def act(self, obs: Array) -> Array:
        if self._picked:
            obs = obs.reshape(len(obs), -1, len(self.feature_names))[..., self._picked]
        return self.ask(self._network, obs.reshape(len(obs), -1))

    @functools.cached_property
    def _reads_one_row(self) -> bool:
        path = Path(self.path)
        hears_neighbours = self._network_of(path)[1].get("local")
        return not hears_neighbours and "centralised" not in self._tags_in(path)

    def act_alone(self, row: Array) -> Array:
        """One node's action from its own row, as an agent of `parallel_env` sees it."""
        if not self._reads_one_row:
            raise InputError(f"{self.path} acts on the whole network, not on one node's row.")
        own = np.asarray(row)[self._picked or slice(None)]
        names = self._network.observation_space.action_names
        action = self._network.predict(own, deterministic=True)[0]
        return action[: len(names) - (names[-1] == "quarantine")]  # that is the sink's


class ZippedAgent(StoredAgent):
    """A Stable-Baselines3 zip. It holds pickles, so open only those you trust."""

    @classmethod
    def describe(cls, path: Path) -> dict[str, Any]:
        policy = _zipped_policy(path)
        return describe_space(policy.observation_space) | {"masked": policy.trained_with_masks}

    @classmethod
    def _network_of(cls, path: Path) -> tuple[Any, Mapping[str, Any]]:
        policy = _zipped_policy(path)
        return type(policy), vars(policy)

    def _load(self, path: Path, seen: NodeBox, actions: Any) -> Any:
        return _zipped_policy(path)


def _zipped_policy(path: Path) -> Any:
    return _unzip(path, path.stat().st_mtime_ns)


@functools.lru_cache(maxsize=8)
def _unzip(path: Path, modified_ns: int) -> Any:
    from stable_baselines3.common.save_util import load_from_zip_file

    if not zipfile.is_zipfile(path):
        raise InputError(f"{path} is not a policy folder or a whole Stable-Baselines3 zip.")
    with reading(path):
        data, params, _ = load_from_zip_file(path, device="cpu")
        if not data or "policy" not in params:
            raise InputError(f"{path} is a zip, but not of a Stable-Baselines3 model.")
        spaces = data["observation_space"], data["action_space"]
        refuse_wrapped(str(path), *spaces, data.get("_last_obs"))
        kwargs = data["policy_kwargs"] | ({"use_sde": True} if data.get("use_sde") else {})
        policy = data["policy_class"](*spaces, no_rate, **kwargs)
        policy.load_state_dict(params["policy"])
    policy.trained_with_masks = _is_maskable(data)
    return policy.eval()


def _is_maskable(data: Mapping[str, Any]) -> bool:
    """A zip does not name its algorithm, but it names the class of its rollout buffer."""
    from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer

    return issubclass(data.get("rollout_buffer_class") or object, MaskableRolloutBuffer)
