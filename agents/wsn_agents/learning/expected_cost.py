"""The expected cost of a clustering round.

Heads are drawn independently, so each node's expected spending has a closed form in their
chances. Weighted by the scarcity of each node's energy, it gives every output its own exact
gradient, where a reward gives one noisy number for all.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from wsn_gym.constants import SCARCITY_POWER


def expected_spending_j(
    chance: Tensor, link_j: Tensor, direct_j: Tensor, member_j: Tensor
) -> Tensor:
    """(batch, N), for living nodes. `member_j` is what each would pay for one member.

    `link_j` is (batch, N, N), and each node must be its own cheapest link.
    """
    order = torch.as_tensor(link_j.cpu().numpy().argsort(), device=link_j.device)
    sorted_j = link_j.gather(2, order)
    leads = chance.gather(1, order.flatten(1)).view_as(order)
    none_so_far = torch.cumprod(1 - leads, -1)
    joins = leads[..., 1:] * none_so_far[..., :-1]
    members = torch.zeros_like(chance).scatter_add(1, order[..., 1:].flatten(1), joins.flatten(1))
    sends_direct = chance + none_so_far[..., -1]
    return sends_direct * direct_j + (joins * sorted_j[..., 1:]).sum(-1) + members * member_j


def priced_cost(batch: Any, chance: Tensor) -> Tensor:
    """(batch,) scarcity-weighted mean spending, in typical rounds."""
    config, radio = batch.config, batch.config.radio

    def tensor(values: Any) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=chance.device)

    places_m = tensor(batch.positions - batch.sink[:, None])
    link_j = tensor(radio.tx_j(torch.cdist(places_m, places_m).cpu().numpy()))
    link_j.diagonal(dim1=1, dim2=2).fill_(-1)
    direct_j = tensor(radio.tx_j(places_m.norm(dim=-1).cpu().numpy()))
    member_j = radio.member_j(direct_j, config.fusion_ratio)
    spending_j = expected_spending_j(chance, link_j, direct_j, member_j)
    # A network that has just lost a node is about to restart; any finite weights will do for it.
    energy_j = np.maximum(batch.energy_j, 1e-9)
    weights = torch.softmax(tensor(-SCARCITY_POWER * np.log(energy_j)), -1)
    return (weights * spending_j).sum(-1) / config.typical_round_j
