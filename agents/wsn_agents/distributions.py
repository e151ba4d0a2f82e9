"""One distribution over every node's choices."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.distributions import Categorical


class NodeChoices:
    """Independent choices, from a tensor of logits for each name in the action.

    The first `n_shared` and the last `n_steering` are (batch, options), and the others
    (batch, N, options).
    Stable-Baselines3 would build one distribution for each node, some 30 times as slowly.
    """

    def __init__(
        self, logits: list[Tensor], n_shared: int = 0, masks: Any = None, n_steering: int = 0
    ) -> None:
        if masks is not None:
            allowed = torch.as_tensor(masks, device=logits[0].device).bool()
            parts = allowed.reshape(*logits[0].shape[:2], -1).split(
                [p.shape[-1] for p in logits], -1
            )
            logits = [p.masked_fill(~ok, -1e9) for p, ok in zip(logits, parts, strict=True)]
        self.distribution = [Categorical(logits=part, validate_args=False) for part in logits]
        self._n_shared, self._n_steering = n_shared, n_steering

    def get_actions(self, deterministic: bool = False) -> Tensor:
        choices = [d.logits.argmax(-1) if deterministic else d.sample() for d in self.distribution]
        end = len(choices) - self._n_steering
        groups = choices[: self._n_shared], choices[self._n_shared : end], choices[end:]
        return torch.cat([torch.stack(group, -1).flatten(1) for group in groups if group], 1)

    def log_prob(self, actions: Tensor) -> Any:
        flat, n_shared = actions.long().reshape(len(actions), -1), self._n_shared
        width, end = (
            len(self.distribution) - n_shared - self._n_steering,
            flat.shape[1] - self._n_steering,
        )
        choices = [
            *flat[:, :n_shared].unbind(1),
            *(flat[:, n_shared + k : end : width] for k in range(width)),
            *flat[:, end:].unbind(1),
        ]
        return _total(d.log_prob(c) for d, c in zip(self.distribution, choices, strict=True))

    def entropy(self) -> Any:
        return _total(d.entropy() for d in self.distribution)


def _total(parts: Iterable[Tensor]) -> Any:
    return sum(part.reshape(len(part), -1).sum(1) for part in parts)
