"""How much there is to win in routing."""

import heapq
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from wsn_baselines.parameters import ScarcityPower
from wsn_baselines.routing.protocol import N_TUNING_SEEDS, RoutingProtocol, needs_of
from wsn_gym import TUNED, Search
from wsn_gym.compiling import Array, compiled, exp, kernel, log, power, to_db
from wsn_gym.graphs import true_links

_HALF_DB, _EDGE_DB = -1.0, 0.55  # half of the frames arrive at this SINR, and the edge is this wide
_ACK_GAIN_DB = 1.2  # a short frame needs less
_LEAST_PRICE = 0.02


class OracleRouter(RoutingProtocol):
    """The sink gives every node its cheapest path, knowing the true links, noise and batteries.

    A hop costs its expected frames, and `loss_cost` for each packet that it is expected to lose. It
    keeps `margin_db` in hand against other nodes' frames. A node's frames count for
    energy^-`power`. Nothing is signalled. It is a reference, and not a bound.
    """

    tags = ("oracle", "centralised")
    requires: ClassVar[Mapping[str, Any]] = needs_of("parents", "none")
    tuning_passes = 2
    power: ScarcityPower = TUNED
    margin_db: Annotated[float, Field(ge=-10, le=30)] = TUNED
    loss_cost: Annotated[float, Field(ge=0, le=1000)] = TUNED

    def searches(self) -> Mapping[str, Search]:
        for_life, n_seeds = self.config.end == "first_death", N_TUNING_SEEDS // 2
        return {
            "power": Search((0.0, 4.0, 8.0, 16.0, 32.0), 8 * for_life, n_seeds, 0.002),
            "margin_db": Search((0.0, 1.0, 2.0, 3.0, 4.5, 6.0), 2, n_seeds),
            "loss_cost": Search((1.0, 3.0, 10.0, 30.0, 100.0), 10 if for_life else 30, n_seeds),
        }

    def attach(self, engine: Any) -> None:
        self._state = engine.state

    def act(self, obs: Array) -> Array:
        actions, config = np.zeros((len(obs), self.config.n_nodes, 2), np.int64), self.config
        width_db = np.sqrt(_EDGE_DB**2 + (0.6 * config.jitter_db) ** 2)
        for e in range(len(obs)):
            links, energy_j = true_links(self._state, e), self._state.energy_j[e]
            rules = self.margin_db, width_db, config.retries + 1
            frames, lost = _judge_links(links.sinr, links.best_chance, *rules)
            usable = links.can_send[:-1] & self._state.alive[e]
            price = _prices(energy_j, usable, self.power)
            costs = frames, self.loss_cost * lost, price
            actions[e, :, 0] = _parents(links.starts, links.sender, *costs, usable)
        return actions


@compiled(error_model="numpy")
def _judge_links(
    sinr: Array, best_chance: Array, margin_db: float, width_db: float, attempts: int
) -> tuple[Array, Array]:
    """Each link's frames for a packet, and minus the logarithm of its chance to deliver."""
    frames, lost = np.empty(len(sinr)), np.empty(len(sinr))
    for k in range(len(sinr)):
        there = best_chance[k, 0] * _chance(sinr[k, 0], margin_db, width_db)
        back = best_chance[k, 1] * _chance(sinr[k, 1], margin_db - _ACK_GAIN_DB, width_db)
        frames[k] = (1 - (1 - there * back) ** attempts + 1e-9 * attempts) / (there * back + 1e-9)
        lost[k] = -log(1 - (1 - there) ** attempts + 1e-12)
    return frames, lost


@kernel
def _chance(sinr: float, margin_db: float, width_db: float) -> float:
    """A logistic curve is close to a frame's success, averaged over its jitter."""
    above_db = to_db(sinr) - margin_db - _HALF_DB
    return float(1 / (1 + exp(-above_db / width_db)))


@compiled(error_model="numpy")
def _prices(energy_j: Array, usable: Array, exponent: float) -> Array:
    """The dearest is 1. The sink pays nothing."""
    price, least_j = np.zeros(len(energy_j) + 1), np.inf
    for i in range(len(energy_j)):
        least_j = min(least_j, energy_j[i] if usable[i] else np.inf)
    for i in range(len(energy_j)):
        if usable[i]:
            price[i] = max(power((least_j + 1e-15) / (energy_j[i] + 1e-15), exponent), _LEAST_PRICE)
    return price


@compiled
def _parents(
    starts: Array, sender: Array, frames: Array, loss: Array, price: Array, usable: Array
) -> Array:
    """Dijkstra's method. A node that cannot send relays for nobody."""
    sink = len(usable)
    parent, least, waiting = np.arange(sink), np.full(sink + 1, np.inf), [(0.0, sink)]
    least[sink] = 0.0
    while waiting:
        cost, j = heapq.heappop(waiting)
        for k in range(starts[j], starts[j + 1] if cost == least[j] else starts[j]):
            i, via = sender[k], cost + price[sender[k]] * frames[k] + price[j] + max(loss[k], 0.0)
            if via < least[i]:
                least[i], parent[i] = via, j
                if usable[i]:
                    heapq.heappush(waiting, (via, i))
    return parent
