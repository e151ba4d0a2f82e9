"""The deep belief network, which scores one candidate hop from four numbers."""

from typing import Any

import torch
from torch import Tensor, nn

from wsn_gym.compiling import Array
from wsn_gym.models import inference

N_INPUTS, UNITS_PER_INPUT, HIDDEN, TOP = 4, 28, 128, 64


class Rbm(nn.Linear):
    """A restricted Boltzmann machine. Called, it gives its hidden units' probabilities."""

    def __init__(self, n_visible: int, n_hidden: int) -> None:
        super().__init__(n_visible, n_hidden)
        self.visible_bias = nn.Parameter(torch.zeros(n_visible))

    def forward(self, input: Tensor) -> Tensor:
        return torch.sigmoid(super().forward(input))

    def visible(self, hidden: Tensor) -> Tensor:
        return torch.sigmoid(hidden @ self.weight + self.visible_bias)

    @torch.no_grad()
    def contrast(self, data: Tensor, rate: float) -> None:
        """One step of contrastive divergence, CD-1."""
        hidden = self(data)
        dreamt = self.visible(torch.bernoulli(hidden))
        again = self(dreamt)
        self.weight.data += rate * (hidden.T @ data - again.T @ dreamt) / len(data)
        self.bias.data += rate * (hidden - again).mean(0)
        self.visible_bias.data += rate * (data - dreamt).mean(0)


class BeliefNetwork(nn.Module):
    """Inputs in [0, 1] become thermometer codes, pass two RBMs and an MLP, and give a cost."""

    takes_any_size = True

    def __init__(self, observation_space: Any = None, *_: Any) -> None:
        """A policy folder also passes an action space and a schedule, of no use here."""
        super().__init__()
        self.observation_space = observation_space
        self.rbms = nn.Sequential(Rbm(N_INPUTS * UNITS_PER_INPUT, HIDDEN), Rbm(HIDDEN, HIDDEN))
        self.top = nn.Sequential(nn.Linear(HIDDEN, TOP), nn.ReLU(), nn.Linear(TOP, 1))

    @staticmethod
    def encode(inputs: Tensor) -> Tensor:
        return (
            (inputs[..., None] * UNITS_PER_INPUT - torch.arange(UNITS_PER_INPUT))
            .clamp(0, 1)
            .flatten(-2)
        )

    def forward(self, inputs: Tensor) -> Tensor:
        return self.top(self.rbms(self.encode(inputs)))[..., 0]

    def costs(self, inputs: Array) -> Array:
        with inference(inputs.size // N_INPUTS):
            return self(torch.as_tensor(inputs, dtype=torch.float32)).numpy()

    def as_router(self, env: Any, seed: int, **params: Any) -> Any:
        """The protocol that routes with this network."""
        from wsn_agents.belief.clustering import DbnRlMrfo
        from wsn_agents.belief.routing import DbnRouter

        clustered = "head" in self.observation_space.action_names
        return (DbnRlMrfo if clustered else DbnRouter)(env, seed, network=self, **params)
