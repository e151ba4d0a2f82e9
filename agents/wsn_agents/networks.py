"""Networks in which no parameter depends on the number of nodes."""

import functools
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from scipy.spatial import KDTree
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from wsn_gym import InputError
from wsn_gym.compiling import Array

N_NEIGHBOURS = 10
_MAX_PAIRED_NODES = 2000  # the most for which anything holds an N x N matrix


def mlp(*sizes: int) -> nn.Sequential:
    """Linear layers, each followed by a ReLU."""
    layers = pairwise(sizes)
    return nn.Sequential(*(m for a, b in layers for m in (nn.Linear(a, b), nn.ReLU(inplace=True))))


class NodeEncoder(nn.Module):
    """(batch, N, features) to (batch, N, width), by one small network for all nodes.

    With `hops`, nodes then exchange that many rounds of messages with their nearest neighbours.
    `x_column` is where a row holds its position.
    """

    def __init__(
        self, n_features: int, width: int, depth: int, hops: int = 0, x_column: int = 0
    ) -> None:
        super().__init__()
        self.layers = mlp(n_features * (2 if hops else 1), *[width] * depth)
        self.hops = nn.ModuleList(Exchange(width) for _ in range(hops))
        self._position = slice(x_column, x_column + 2)

    def forward(self, rows: Tensor) -> Tensor:
        inputs = (4 * rows - 2).clamp_(-20, 20)  # features lie in [0, 1]
        if not self.hops:
            return self.layers(inputs)
        # A feature a / (a + b) gives back log(a / b), which does not flatten at the ends.
        nodes = self.layers(torch.cat([inputs, torch.logit(rows, 1e-4) / 3], -1))
        neighbours, spans = nearest_neighbours(rows[..., self._position])
        for hop in self.hops:
            nodes = hop(nodes, neighbours, spans)
        return nn.functional.layer_norm(nodes, nodes.shape[-1:])


def nearest_neighbours(positions: Tensor, count: int = N_NEIGHBOURS) -> tuple[Tensor, Tensor]:
    """Each node's neighbours, as (k, batch, N) indices into all the batch's nodes, and their
    distances over the batch's usual one, as (k, batch, N, 1)."""
    n_nodes = positions.shape[1]
    ranks = [min(rank, n_nodes - 1) + 1 for rank in range(1, count + 1)]
    found = [_query(points.tobytes(), n_nodes, tuple(ranks)) for points in positions.cpu().numpy()]
    spans, indices = (
        torch.from_numpy(np.stack(part, 1)).to(positions.device)
        for part in zip(*found, strict=True)
    )
    first = n_nodes * torch.arange(len(positions), device=positions.device)
    return indices + first[:, None], spans[..., None]


@functools.lru_cache(maxsize=1024)  # nodes seldom move
def _query(positions: bytes, n_nodes: int, ranks: tuple[int, ...]) -> tuple[Array, Array]:
    points = np.frombuffer(positions, np.float32).reshape(n_nodes, -1)
    distances, indices = KDTree(points).query(points, ranks)
    spans = np.minimum(distances / (distances.mean() + 1e-9), 4)
    return spans.T.astype(np.float32), indices.T


class Exchange(nn.Module):
    """One round of messages, which depend on sender, receiver and distance."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.send, self.expect = nn.Linear(width, width), nn.Linear(width, width)
        self.update = nn.Sequential(mlp(2 * width, width), nn.Linear(width, width))
        self.norm = nn.LayerNorm(width)

    def forward(self, nodes: Tensor, neighbours: Tensor, spans: Tensor) -> Tensor:
        own = self.norm(nodes)
        sent = self.send(own).flatten(0, 1).index_select(0, neighbours.flatten())
        level, slope = (sent.view(*neighbours.shape, -1) + self.expect(own)).chunk(2, -1)
        messages = torch.addcmul(level, slope, spans).relu_()
        return nodes + self.update(torch.cat([own, messages.mean(0), messages.amax(0)], -1))


class PooledHead(nn.Module):
    """(batch, N, width) to (batch, outputs), from the nodes' mean and maximum."""

    def __init__(self, width: int, n_outputs: int) -> None:
        super().__init__()
        self.hidden, self.out = mlp(2 * width, 2 * width), nn.Linear(2 * width, n_outputs)

    def forward(self, nodes: Tensor) -> Tensor:
        return self.out(self.hidden(torch.cat([nodes.mean(1), nodes.max(1).values], -1)))


class Pointer(nn.Module):
    """A head that scores each option by what the observation says of it."""


class EntryPointer(Pointer):
    """(batch, N, entries) logits of the neighbour table's entries, by one network for all."""

    def __init__(self, width: int, feature_names: Sequence[str], n_entries: int) -> None:
        super().__init__()
        first = feature_names.index("entry_node_0")
        count = sum(name.startswith("entry_") for name in feature_names)
        self._table, self._n_entries = slice(first, first + count), n_entries
        self.own, self.entry = nn.Linear(width, 16), nn.Linear(count // n_entries - 1, 16)
        self.out = nn.Linear(16, 1)

    def forward(self, nodes: Tensor, rows: Tensor) -> Tensor:
        table = rows[..., self._table].unflatten(-1, (-1, self._n_entries)).transpose(-1, -2)
        rank, etx = table[..., 1], table[..., 3]
        hidden = (self.own(nodes)[..., None, :] + self.entry(8 * table[..., 1:])).relu()
        # It starts from the least rank and ETX, and an entry with no route has the most rank.
        return self.out(hidden)[..., 0] - 64 * rank - 8 * etx


class ParentPointer(Pointer):
    """(batch, senders, N + 1) logits of each sender's parent; the last is the sink."""

    def __init__(self, width: int, x_column: int) -> None:
        super().__init__()
        self._position = slice(x_column, x_column + 2)
        self.out = nn.Linear(width, 3)  # appeal as a parent, dislike of distance, wish for the sink

    def forward(self, nodes: Tensor, rows: Tensor, senders: slice = slice(None)) -> Tensor:
        appeal, dislike, sink = self.out(nodes).unbind(-1)
        n_nodes, positions = nodes.shape[1], rows[..., self._position]
        every = torch.arange(n_nodes, device=nodes.device)
        if len(every[senders]) * n_nodes > _MAX_PAIRED_NODES**2:
            raise InputError(
                f"NodePolicy trains on action='tree' at up to {_MAX_PAIRED_NODES:,} nodes, as it "
                "scores every pair. Train it on fewer: it then runs at any number."
            )
        spacings = torch.cdist(positions[:, senders], positions) * n_nodes**0.5
        logits = appeal[:, None, :] - (dislike[:, senders, None] + 1).exp() * spacings
        itself = every[senders, None] == every
        return torch.cat([logits.masked_fill(itself, -1e9), sink[:, senders, None]], -1)


class PooledFeatures(BaseFeaturesExtractor):
    """Each column's mean and minimum over the nodes, for DQN and SAC at any number of them."""

    takes_any_size = True

    def __init__(self, observation_space: Any) -> None:
        self._width = len(observation_space.feature_names)
        super().__init__(observation_space, 2 * self._width)

    def forward(self, obs: Tensor) -> Tensor:
        rows = obs.reshape(len(obs), -1, self._width)
        return 4 * torch.cat([rows.mean(1), rows.amin(1)], -1) - 2
