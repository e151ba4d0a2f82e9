"""The networks that `grpo` and `es` train unless the user brings one.

Each maps (batch, N, features) to (batch, N, outputs), at any N.
"""

from collections.abc import Callable, Sequence
from fnmatch import fnmatch

import torch
from torch import Tensor, nn

from wsn_agents.networks import nearest_neighbours

_MOST_DENSE_NODES = 256
_N_BIDS = 8
Gather = Callable[[Tensor], Tensor]


def _stretched(rows: Tensor) -> Tensor:
    """Features lie in [0, 1]. One like a / (a + b) also gives back log(a / b)."""
    return torch.cat([(4 * rows - 2).clamp(-20, 20), torch.logit(rows, 1e-5) / 3], -1)


def _columns(names: Sequence[str], ignored: Sequence[str]) -> Tensor:
    """Those that match no pattern, such as `entry_*`."""
    return torch.tensor([k for k, n in enumerate(names) if not any(fnmatch(n, p) for p in ignored)])


class RowNetwork(nn.Module):
    """Each node reads its own row. It has few weights, as `es` needs episodes for each."""

    read: Tensor
    centre: Tensor
    scale: Tensor

    def __init__(
        self, names: Sequence[str], n_outputs: int, width: int = 8, ignored: Sequence[str] = ()
    ) -> None:
        super().__init__()
        self.register_buffer("read", read := _columns(names, ignored), persistent=False)
        self.register_buffer("centre", torch.zeros(len(read)))
        self.register_buffer("scale", torch.ones(len(read)))
        self.hidden, self.out = nn.Linear(len(read), width), nn.Linear(width, n_outputs)
        self.direct = nn.Linear(len(read), n_outputs, bias=False)
        for weights in (*self.out.parameters(), self.direct.weight):
            nn.init.zeros_(weights)

    def standardise(self, rows: Tensor) -> None:
        """Give each column the same spread in these rows, so that one perturbation suits all."""
        spread, self.centre[:] = torch.std_mean(rows[:, self.read], 0)
        self.scale[:] = torch.where(spread > 0.005, 1 / spread, 1.0)

    def forward(self, rows: Tensor) -> Tensor:
        own = ((rows.index_select(-1, self.read) - self.centre) * self.scale).clamp(-5, 5)
        return self.direct(own) + self.out(self.hidden(own).relu())


class GraphNetwork(nn.Module):
    """Nodes exchange `hops` rounds of messages with their `n_neighbours` nearest.

    A node hears each message at several `reaches`, which are shares of its neighbours' usual
    distance. Unless the network is `local`, it also hears a summary of all nodes.
    """

    def __init__(
        self,
        names: Sequence[str],
        n_outputs: int,
        width: int = 32,
        hops: int = 4,
        n_neighbours: int = 24,
        reaches: Sequence[float] = (0.5, 1.0, 2.0),
        local: bool = False,
        ignored: Sequence[str] = (),
    ) -> None:
        super().__init__()
        self._position = [k for k, name in enumerate(names) if name in ("x_m", "y_m", "z_m")]
        self._alive, self._n_neighbours = names.index("alive"), n_neighbours
        self._reaches = torch.tensor(reaches)[:, None, None]
        self._read = _columns(names, ignored)
        n_inputs = 2 * len(self._read) + len(reaches)
        self.embed = nn.Sequential(nn.Linear(n_inputs, width), nn.SiLU(), nn.Linear(width, width))
        self.hops = nn.ModuleList(_Hop(width, len(reaches), local) for _ in range(hops))
        self.norm, self.out = nn.LayerNorm(width), nn.Linear(width, n_outputs)
        # A price is nearly linear in a node's own inputs.
        self.direct = nn.Linear(n_inputs, n_outputs, bias=False)
        for weights in (*self.out.parameters(), self.direct.weight):
            nn.init.zeros_(weights)

    def forward(self, rows: Tensor) -> Tensor:
        alive = rows[..., self._alive, None]
        near, weights, crowding = self._weigh_neighbours(rows, alive)
        own = torch.cat([_stretched(rows[..., self._read]), crowding], -1)
        nodes, gather = self.embed(own), _gatherer(near, weights)
        for hop in self.hops:
            nodes = hop(nodes, gather, alive)
        return 3 * (self.out(self.norm(nodes)) + self.direct(own))

    def _weigh_neighbours(self, rows: Tensor, alive: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each node's neighbours, their (batch, N, reaches, k) weights, and how many there are."""
        near, spans = nearest_neighbours(rows[..., self._position], self._n_neighbours)
        near, spans = near.permute(1, 2, 0), spans[..., 0].permute(1, 2, 0)
        fading = (spans[:, :, None] / self._reaches[..., 0].to(rows.device)).square()
        weights = (-fading.clamp(max=30)).exp() * alive.flatten()[near][:, :, None]
        total = weights.sum(-1, keepdim=True) + 0.1
        return near, weights / total, total[..., 0].log() - 1


def _gatherer(near: Tensor, weights: Tensor) -> Gather:
    """A function from each node's message to the (batch, N, reaches, size) means that it hears."""
    n_nodes = near.shape[1]
    if n_nodes > _MOST_DENSE_NODES:
        return lambda sent: weights @ sent.flatten(0, 1)[near]
    # On a processor, one product with a full matrix is several times as quick.
    matrix = weights.new_zeros(*weights.shape[:3], n_nodes)
    matrix.scatter_add_(3, (near % n_nodes)[:, :, None].expand_as(weights), weights)
    return lambda sent: (matrix.flatten(1, 2) @ sent).unflatten(1, (n_nodes, -1))


class _Hop(nn.Module):
    """A message has news, which is averaged, and bids, which each node compares with its own."""

    def __init__(self, width: int, n_reaches: int, local: bool) -> None:
        super().__init__()
        self._sizes = [width // 2, _N_BIDS]
        size = sum(self._sizes)
        self.norm, self.send = nn.LayerNorm(width), nn.Linear(width, size)
        self.own, self.news = (
            nn.Linear(width, 2 * width),
            nn.Linear(n_reaches * self._sizes[0], 2 * width, bias=False),
        )
        self.leads = nn.Linear((n_reaches + (not local)) * _N_BIDS, 2 * width, bias=False)
        self.whole = None if local else nn.Linear(self._sizes[0], 2 * width, bias=False)
        self.update = nn.Linear(2 * width, width)

    def forward(self, nodes: Tensor, gather: Gather, alive: Tensor) -> Tensor:
        own = self.norm(nodes)
        news, bids = self.send(own).split(self._sizes, -1)
        bids = (2 * bids).clamp(-15, 15)
        sent = torch.cat([news, bids.exp()], -1)
        heard, rivals = gather(sent).split(self._sizes, -1)
        hidden = self.own(own) + self.news(heard.flatten(2))
        if self.whole is not None:
            mean = (alive.mT @ sent) / (alive.sum(1, keepdim=True) + 1e-6)
            all_news, all_bids = mean.split(self._sizes, -1)
            hidden = hidden + self.whole(all_news)
            rivals = torch.cat([rivals, all_bids[:, None].expand(-1, nodes.shape[1], -1, -1)], 2)
        leads = (0.5 * (bids[:, :, None] - (rivals + 1e-7).log())).tanh()
        return nodes + self.update((hidden + self.leads(leads.flatten(2))).relu())
