"""From a network's outputs for each node to an environment's action."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from wsn_agents.from_reward.networks import GraphNetwork, RowNetwork
from wsn_gym import InputError
from wsn_gym.compiling import Array
from wsn_gym.models import NodeBox, inference

# Entries of a Box that are really a yes or a no, each with the logit at which it starts.
_YES_OR_NO = {"head": -2.0, "quarantine": -4.0}
_FIRST_CHOICE = {"quarantine": 4.0, "power_level": 3.0}  # at the start: none, and full power
_BUILT_IN = {"graph": GraphNetwork, "row": RowNetwork}
_WIDEST_LOGIT = 9.0
_NEAR = 0.07  # within this share of the field from its goal, the sink slows down
_NUMBER_SCALE = 0.15  # a step of 1 in a logit is small, and in a number it is half the range


class Entry(NamedTuple):
    name: str
    n_choices: int  # 0 for a number between -1 and 1
    per_node: bool  # else its outputs are averaged over the nodes

    @property
    def is_choice(self) -> bool:
        return bool(self.n_choices) or self.name in _YES_OR_NO


class Actor(nn.Module):
    """It plays its likeliest action, and for training it samples others around that.

    `network` is "graph", "row", or a user's class. Stored folders pass the first three arguments
    as they do to a policy of Stable-Baselines3.
    """

    takes_any_size = True
    log_spread: Tensor

    def __init__(
        self,
        observation_space: NodeBox,
        action_space: Any,
        _: Any = None,
        network: Any = "graph",
        **settings: Any,
    ) -> None:
        super().__init__()
        self.observation_space, self.action_space = observation_space, action_space
        self.entries, names = (
            _entries(observation_space, action_space),
            observation_space.feature_names,
        )
        self._sizes = [entry.n_choices or 1 for entry in self.entries]
        if isinstance(network, str):
            self.network = _BUILT_IN[network](names, sum(self._sizes), **settings)
        else:
            self.network = network(len(names), sum(self._sizes))
        # Of a number's samples around its mean. The learner sets it.
        self.register_buffer("log_spread", torch.full((len(self.entries),), -1.5))

    def forward(self, obs: Any) -> list[Tensor]:
        """For each entry, (batch, N or 1, choices or 1) logits or means."""
        rows = self.rows(obs)
        return self.by_entry(rows, self.network(rows))

    def rows(self, obs: Any) -> Tensor:
        flat = torch.as_tensor(obs, device=self.log_spread.device)
        return flat.reshape(len(obs), -1, len(self.observation_space.feature_names))

    def by_entry(self, rows: Tensor, outputs: Tensor) -> list[Tensor]:
        if outputs.shape != (wanted := (*rows.shape[:2], sum(self._sizes))):
            raise InputError(f"The network returned shape {tuple(outputs.shape)}, not {wanted}.")
        parts = zip(self.entries, outputs.split(self._sizes, -1), strict=True)
        found = [_started(e, p if e.per_node else p.mean(1, keepdim=True)) for e, p in parts]
        if prices_relays(self.observation_space.action_names):
            # Only ratios of prices count. Their level would drift to where all are clipped alike.
            found[1] = found[1] - found[1].mean(1, keepdim=True)
        if self.observation_space.steers and isinstance(self.action_space, Box):
            found[-2:] = self._steering(rows, outputs[..., -2:].mean(-1, keepdim=True))
        return found

    def _steering(self, rows: Tensor, pulls: Tensor) -> tuple[Tensor, ...]:
        """The sink heads for the living nodes' mean position, weighted by exp(pull).

        A velocity that the network gave outright would add up its errors, and drive to an edge.
        """
        names = "alive", "x_m", "y_m", "sink_x_m", "sink_y_m"
        read = rows[..., [*map(self.observation_space.feature_names.index, names)]]
        alive, nodes, sink = read.split([1, 2, 2], -1)
        ahead = (pulls - 1e4 * (1 - alive)).softmax(1).mT @ (nodes - sink)
        return (ahead / (ahead.square().sum(-1, keepdim=True) + _NEAR**2).sqrt()).split(1, -1)

    def likeliest(self, outputs: list[Tensor]) -> Array:
        values = []
        for entry, part in zip(self.entries, outputs, strict=True):
            if entry.n_choices:
                values.append(part.argmax(-1))
            else:
                values.append(part[..., 0].sign() if entry.name in _YES_OR_NO else part[..., 0])
        return self._join(values)

    def sample(self, outputs: list[Tensor], count: int) -> tuple[Array, Tensor]:
        """(batch, count, ...) actions, and their (batch, count) log-probabilities."""
        values, log_p = [], []
        for entry, part, log_spread in zip(self.entries, outputs, self.log_spread, strict=True):
            shape, flat = (len(part), count, part.shape[1]), part.mT
            if entry.n_choices:
                logits = part.log_softmax(-1)[:, None]
                draws = torch.rand(*shape, 1, device=part.device)
                chosen = (draws > logits.exp().cumsum(-1)[..., :-1]).sum(-1)
                log_p.append(logits.expand(*shape, -1).gather(3, chosen[..., None]).sum((2, 3)))
            elif entry.name in _YES_OR_NO:
                yes = torch.rand(shape, device=part.device).lt_(flat.detach().sigmoid())
                log_p.append((yes @ part)[..., 0] - nn.functional.softplus(flat).sum(2))
                chosen = 2 * yes - 1
            else:
                spread = log_spread.exp()
                chosen = (flat + spread * torch.randn(shape, device=part.device)).detach()
                log_p.append(-(0.5 * ((chosen - flat) / spread).square() + log_spread).sum(2))
            values.append(chosen)
        return self._join(values), torch.stack(log_p).sum(0)

    def entropy(self, outputs: list[Tensor]) -> Tensor:
        """That of one network's choices."""
        total = outputs[0].new_zeros(())
        for entry, part in zip(self.entries, outputs, strict=True):
            if entry.n_choices:
                total = total - (part.softmax(-1) * part.log_softmax(-1)).sum()
            elif entry.is_choice:
                total = total + (nn.functional.softplus(part) - part.sigmoid() * part).sum()
        return total / len(outputs[0])

    def excess(self, outputs: list[Tensor]) -> Tensor:
        """How far outputs lie beyond where they change anything. There they would stop learning."""
        limits = (_WIDEST_LOGIT if entry.is_choice else 1.0 for entry in self.entries)
        beyond = ((part.abs() - limit).relu() for part, limit in zip(outputs, limits, strict=True))
        return torch.stack([part.square().mean() for part in beyond]).sum()

    def _join(self, values: list[Tensor]) -> Array:
        """The flat action: shared entries, each node's in turn, and those that steer."""
        first = self.observation_space.n_shared_actions
        last = len(self.observation_space.action_names)
        nodes = [torch.stack(values[first:last], -1).flatten(-2)] if first < last else []
        flat = torch.cat([*values[:first], *nodes, *values[last:]], -1).detach().cpu().numpy()
        if isinstance(self.action_space, Box):
            return flat
        return flat[..., 0] if isinstance(self.action_space, Discrete) else flat

    def predict(self, observation: Any, state: Any = None, **_: Any) -> tuple[Array, Any]:
        """As in Stable-Baselines3, but always the likeliest action."""
        obs = np.array(observation, np.float32)
        with inference(obs.size // len(self.observation_space.feature_names)):
            actions = self.likeliest(self(obs.reshape(-1, obs.shape[-1])))
        actions = actions.clip(-1, 1) if isinstance(self.action_space, Box) else actions
        return actions if obs.ndim == 2 else actions[0], state


def prices_relays(action_names: Sequence[str]) -> bool:
    """If so, each node's price is set against the mean of all nodes' prices."""
    return tuple(action_names[:2]) == ("head", "relay_cost")


def _entries(space: NodeBox, actions: Any) -> list[Entry]:
    names, steering = space.action_names, ("sink_x", "sink_y") if space.steers else ()
    counts = [0] * (len(names) + len(steering))
    if not isinstance(actions, Box):
        choices = np.ravel(actions.n if isinstance(actions, Discrete) else actions.nvec).tolist()
        counts = choices[: len(names)] + choices[len(choices) - len(steering) :]
    per_node = range(space.n_shared_actions, len(names))
    return [Entry(name, counts[k], k in per_node) for k, name in enumerate((*names, *steering))]


def _started(entry: Entry, outputs: Tensor) -> Tensor:
    """Outputs of 0 mean few heads, no quarantine and full power."""
    if not entry.is_choice:
        return _NUMBER_SCALE * outputs
    if not entry.n_choices:
        return outputs + _YES_OR_NO[entry.name]
    is_first = torch.arange(entry.n_choices, device=outputs.device) == 0
    return outputs + _FIRST_CHOICE.get(entry.name, 0.0) * is_first
