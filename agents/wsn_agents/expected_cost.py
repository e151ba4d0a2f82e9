"""Pre-training a head election on the expected cost of a round.

Heads are drawn independently, so each node's expected spending has a closed form in their
chances. Weighted by the scarcity of each node's energy, it gives every output its own exact
gradient, where a reward gives one noisy number for all.
"""

import math
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor

from wsn_agents.recipe import Recipe
from wsn_agents.training import Advance, Stage
from wsn_gym import InputError
from wsn_gym.clustering.reward import SCARCITY_POWER
from wsn_gym.envs.registry import load_task

_MAX_NODES = 2000  # the closed form is N x N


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


class Pretrainer:
    """The policy plays the networks it learns from.

    Each entry of the recipe's `mixture` changes the options of one batch of networks, and updates
    take the batches in turn. Smaller batteries give shorter episodes, and so more layouts.
    """

    def __init__(self, policy: Any, recipe: Recipe) -> None:
        self._policy, self._settings, self._seed = policy, recipe.hyper["pretrain"], recipe.seed
        config, settings = recipe.config(), self._settings
        if config.action != "heads" or not policy.squash_mean or config.n_nodes > _MAX_NODES:
            raise InputError(
                f"Pre-training needs action=heads, policy.squash_mean=true and at most {_MAX_NODES} "
                "nodes. Turn it off with --hp pretrain.updates=0."
            )
        self._batches = [
            gym.make_vec(recipe.env_id, settings["n_envs"], **_mix(recipe, dict(changes)))
            for changes in settings["mixture"]
        ]
        self._optimiser = torch.optim.AdamW(policy.parameters(), weight_decay=0.01, fused=True)
        self._updates = 0
        self._start_episodes()

    def _start_episodes(self) -> None:
        first = 2**60 + self._seed * 2**40 + self._updates * 2**16
        self._seen = [b.reset(seed=first + k * b.num_envs)[0] for k, b in enumerate(self._batches)]

    def stage(self) -> Stage:
        return Stage(
            "pre-training", self._settings["updates"] * self._settings["n_envs"], self._learn
        )

    def _learn(self, steps: int, advance: Advance) -> None:
        torch.set_flush_denormal(True)  # long products of small chances are slow otherwise
        for done in range(0, steps, self._settings["n_envs"]):
            self.update()
            advance(done)
        torch.set_flush_denormal(False)

    def update(self) -> float:
        """One step of each network in the next batch, and of the optimiser. Returns the loss."""
        policy, settings, k = self._policy, self._settings, self._updates % len(self._batches)
        progress = min(self._updates / settings["updates"], 1)
        actions = policy.get_distribution(
            torch.as_tensor(self._seen[k], device=policy.device)
        ).mode()
        chance = ((actions + 1) / 2).clamp(1e-6, 1 - 1e-6)
        loss = _priced_cost(self._batches[k], chance).log().mean()
        # Early on, a bonus for doubt keeps chances off 0 and 1, where gradients vanish.
        doubt = -(chance * chance.log() + (1 - chance) * (-chance).log1p()).mean()
        self._optimiser.zero_grad()
        (loss - settings["entropy"] * max(0, 1 - 2 * progress) * doubt).backward()
        torch.nn.utils.clip_grad_norm_(policy.parameters(), 0.5)
        warmed_then_cooled = min(0.04 + 10 * progress, (1 + math.cos(math.pi * progress)) / 2)
        self._optimiser.param_groups[0]["lr"] = settings["learning_rate"] * warmed_then_cooled
        self._optimiser.step()
        self._seen[k] = self._batches[k].step(actions.detach().cpu().numpy())[0]
        self._updates += 1
        return float(loss.item())

    def snapshot(self) -> dict[str, Any]:
        return {"optimiser": self._optimiser.state_dict(), "updates": self._updates}

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._optimiser.load_state_dict(snapshot["optimiser"])
        self._updates = snapshot["updates"]
        self._start_episodes()


def _mix(recipe: Recipe, changes: dict[str, Any]) -> dict[str, Any]:
    """One batch's options. The user's own win, and `battery` scales whatever batteries result."""
    scale, options = changes.pop("battery", 1), changes | recipe.options()
    config = load_task(recipe.env_id).config.from_options(options)
    if config.battery_tiers:
        return options | {
            "battery_tiers": [(j * scale, share) for j, share in config.battery_tiers]
        }
    return options | {"initial_energy_j": config.batteries_j * scale}


def _priced_cost(batch: Any, chance: Tensor) -> Tensor:
    """(batch,) scarcity-weighted mean spending, in typical rounds."""
    config, radio = batch.config, batch.config.radio

    def tensor(values: Any) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=chance.device)

    places_m = tensor(batch.positions - batch.sink[:, None])
    link_j = tensor(radio.tx_j(torch.cdist(places_m, places_m).cpu().numpy()))
    link_j.diagonal(dim1=1, dim2=2).fill_(-1)
    direct_j = tensor(radio.tx_j(places_m.norm(dim=-1).cpu().numpy()))
    member_j = radio.rx_j + radio.aggregate_j + config.fusion_ratio * direct_j
    spending_j = expected_spending_j(chance, link_j, direct_j, member_j)
    # A network that has just lost a node is about to restart; any finite weights will do for it.
    energy_j = np.maximum(batch.energy_j, 1e-9)
    weights = torch.softmax(tensor(-SCARCITY_POWER * np.log(energy_j)), -1)
    return (weights * spending_j).sum(-1) / config.typical_round_j
