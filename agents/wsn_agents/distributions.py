"""One distribution over every node's choices."""

from typing import Any

import torch
from torch import Tensor
from torch.distributions import Categorical


class NodeChoices:
    """Independent choices, from a (batch, N, options) tensor of logits for each entry.

    Stable-Baselines3 would build one distribution for each node, some 30 times as slowly.
    """

    def __init__(self, logits: list[Tensor]) -> None:
        self.distribution = [Categorical(logits=part, validate_args=False) for part in logits]

    def get_actions(self, deterministic: bool = False) -> Tensor:
        choices = [d.logits.argmax(-1) if deterministic else d.sample() for d in self.distribution]
        return torch.stack(choices, -1).flatten(1)

    def log_prob(self, actions: Tensor) -> Any:
        choices = actions.long().reshape(len(actions), -1, len(self.distribution)).unbind(-1)
        return sum(d.log_prob(c).sum(1) for d, c in zip(self.distribution, choices, strict=True))

    def entropy(self) -> Any:
        return sum(d.entropy().sum(1) for d in self.distribution)
