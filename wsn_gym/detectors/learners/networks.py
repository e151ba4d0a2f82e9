"""The papers' networks and their rivals. Each maps (batch, time, channels) to its outputs."""

from collections.abc import Callable
from itertools import pairwise

import torch
from torch import Tensor, nn

_SIMAM_LAMBDA = 1e-4


class Recurrent(nn.Module):
    """An LSTM or GRU layer. It gives the whole sequence, or only each direction's last state."""

    def __init__(
        self, n_in: int, n_hidden: int, both: bool, last: bool, cell: type = nn.LSTM
    ) -> None:
        super().__init__()
        self.cells, self._last = cell(n_in, n_hidden, batch_first=True, bidirectional=both), last

    def forward(self, x: Tensor) -> Tensor:
        sequence, state = self.cells(x)
        hidden = state[0] if isinstance(state, tuple) else state
        return hidden.transpose(0, 1).flatten(1) if self._last else sequence


class PairPool(nn.Module):
    """`MaxPool2d((1, 2), ceil_mode=True)` after a ReLU, at a quarter of its cost on a CPU."""

    def forward(self, x: Tensor) -> Tensor:
        even = nn.functional.pad(x, (0, x.shape[-1] % 2))
        return torch.maximum(even[..., ::2], even[..., 1::2])


class Convolutions(nn.Module):
    """Two 3 x 3 convolutions over time and features. Pools act on features, to keep time."""

    def __init__(self, n_in: int, filters: tuple[int, int], n_pools: int, normalise: bool) -> None:
        super().__init__()
        self.layers = nn.Sequential()
        for k, (a, b) in enumerate(pairwise((1, *filters))):
            self.layers.extend(
                [nn.Conv2d(a, b, 3, padding=1), *[nn.BatchNorm2d(b)] * normalise, nn.ReLU()]
            )
            if k >= 2 - n_pools:
                self.layers.append(PairPool())
                n_in = -(-n_in // 2)
        self.width = filters[1] * n_in

    def forward(self, x: Tensor) -> Tensor:
        maps = self.layers(x[:, None].contiguous(memory_format=torch.channels_last))
        return maps.permute(0, 2, 3, 1).flatten(2)


class ZeroParameterAttention(nn.Module):
    """ZCAtt: each channel is weighted by SimAM's energy of its mean over time."""

    def forward(self, x: Tensor) -> Tensor:
        squares = ((means := x.mean(1, keepdim=True)) - means.mean(2, keepdim=True)) ** 2
        return x * torch.sigmoid(
            squares / (4 * (squares.mean(2, keepdim=True) + _SIMAM_LAMBDA)) + 0.5
        )


class ChannelAttention(nn.Module):
    """Squeeze and excitation."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gate = nn.Sequential(*_dense(width, width // 4, width), nn.Sigmoid())

    def forward(self, x: Tensor) -> Tensor:
        return x * self.gate(x.mean(1, keepdim=True))


class TimeMean(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x.mean(1)


class Autoencoder(nn.Module):
    """A convolutional autoencoder. Training adds its `penalty`, the reconstruction's error."""

    def __init__(self, n_in: int, width: int) -> None:
        super().__init__()
        self.encode = nn.Sequential(
            nn.Conv1d(n_in, width, 3, padding=1),
            nn.ReLU(),
            nn.Conv1d(width, width // 2, 3, padding=1),
        )
        self.decode = nn.Sequential(nn.ReLU(), nn.Conv1d(width // 2, n_in, 3, padding=1))

    def forward(self, x: Tensor) -> Tensor:
        code = self.encode(x.mT)
        self.penalty = (
            nn.functional.mse_loss(self.decode(code).mT, x.detach()) if self.training else 0.0
        )
        return code.mT


class Tokens(nn.Module):
    """A row with no history as a sequence of its features, each embedded.

    The embedding is linear in the value, plus a learned vector for the value's quantile.
    """

    edges: Tensor

    def __init__(self, n_features: int, width: int, n_bins: int = 64) -> None:
        super().__init__()
        self.register_buffer("edges", torch.zeros(n_features, n_bins - 1))
        self.slope = nn.Parameter(0.3 * torch.randn(n_features, width))
        self.bins = nn.Parameter(0.3 * torch.randn(n_features, 1, width).repeat(1, n_bins, 1))

    def fit(self, rows: Tensor) -> None:
        """Half the edges are quantiles of the rows, and half of the distinct values."""
        n_edges = self.edges.shape[1]
        for k, column in enumerate(rows.T):
            parts = (column, n_edges // 2), (column.unique(), n_edges - n_edges // 2)
            self.edges[k] = (
                torch.cat([v.quantile(torch.linspace(0, 1, n)) for v, n in parts]).sort().values
            )

    def forward(self, x: Tensor) -> Tensor:
        rows, (n_features, n_bins, _) = x[:, -1], self.bins.shape
        bins = torch.searchsorted(self.edges, rows.T.contiguous() - 1e-4).T
        bins = bins + n_bins * torch.arange(n_features, device=x.device)
        return rows[..., None].clamp(-5, 5) * self.slope + nn.functional.embedding(
            bins, self.bins.flatten(0, 1)
        )


def _dense(*sizes: int) -> list[nn.Module]:
    layers: list[nn.Module] = [m for a, b in pairwise(sizes) for m in (nn.Linear(a, b), nn.ReLU())]
    return layers[:-1]


def _cnn_lstm(n_in: int, steps: int, n_out: int, paper: bool) -> list[nn.Module]:
    filters, (a, b), dense = (
        ((32, 64), (128, 64), (64, 32)) if paper else ((8, 8), (32, 24), (32, 16))
    )
    front = Convolutions(n_in, filters, 2, normalise=True)
    recurrent = (
        Recurrent(front.width, a, False, False),
        nn.Dropout(0.3 * paper),
        Recurrent(a, b, False, True),
    )
    return [front, *recurrent, *_dense(b, *dense, n_out)]


def _cnn_bilstm(n_in: int, steps: int, n_out: int, paper: bool) -> list[nn.Module]:
    front = Convolutions(n_in, (32, 64) if paper else (8, 8), 1, normalise=False)
    hidden = 64 if paper else 24
    return [front, Recurrent(front.width, hidden, True, True), nn.Linear(2 * hidden, n_out)]


def _stacked_bilstm(n_in: int, steps: int, n_out: int, paper: bool) -> list[nn.Module]:
    a, b, *dense = (256, 128, 64, 32) if paper else (32, 16, 32, 16)
    first, second = Recurrent(n_in, a, True, False), Recurrent(2 * a, b, True, True)
    return [
        first,
        nn.Dropout(0.5 * paper),
        second,
        nn.Dropout(0.5 * paper),
        *_dense(2 * b, *dense, n_out),
    ]


def _cnn(n_in: int, steps: int, n_out: int, paper: bool) -> list[nn.Module]:
    front = Convolutions(n_in, (32, 64) if paper else (8, 8), 1, normalise=False)
    return [front, nn.Flatten(), *_dense(steps * front.width, 64 if paper else 16, n_out)]


def _autoencoder(n_in: int, steps: int, n_out: int, paper: bool) -> list[nn.Module]:
    width = 64 if paper else 32
    return [Autoencoder(n_in, width), nn.Flatten(), *_dense(steps * width // 2, width, n_out)]


Build = Callable[[int, int, int, bool], list[nn.Module]]


def _plain(both: bool, cell: type = nn.LSTM) -> Build:
    def build(n_in: int, steps: int, n_out: int, paper: bool) -> list[nn.Module]:
        hidden = 64 if paper else 32
        return [Recurrent(n_in, hidden, both, True, cell), nn.Linear(hidden * (1 + both), n_out)]

    return build


def _attending(attention: Callable[[int], nn.Module]) -> Build:
    def build(n_in: int, steps: int, n_out: int, paper: bool) -> list[nn.Module]:
        width = 128 if paper else 80
        return [
            Recurrent(n_in, width // 2, True, False),
            attention(width),
            TimeMean(),
            nn.Linear(width, n_out),
        ]

    return build


NETWORKS: dict[str, Build] = {
    "cnn-lstm": _cnn_lstm,
    "cnn-bilstm": _cnn_bilstm,
    "stacked-bilstm": _stacked_bilstm,
    "zcatt-bilstm": _attending(lambda width: ZeroParameterAttention()),
    "catt-bilstm": _attending(ChannelAttention),
    "lstm": _plain(False),
    "bilstm": _plain(True),
    "bigru": _plain(True, nn.GRU),
    "cnn": _cnn,
    "cae": _autoencoder,
}


def build_network(
    model: str, size: str, n_inputs: int, window: int, n_outputs: int
) -> nn.Sequential:
    """With a window of 1, a row's features are the steps."""
    paper = size == "paper"
    if window > 1:
        return nn.Sequential(*NETWORKS[model](n_inputs, window, n_outputs, paper))
    width = 32 if paper else 16
    return nn.Sequential(
        Tokens(n_inputs, width), *NETWORKS[model](width, n_inputs, n_outputs, paper)
    )
