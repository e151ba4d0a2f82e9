"""What neighbours notice. Each node watches its five nearest, and each watcher misses some."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_gym.attacks.state import N_WATCHED, Attacked
from wsn_gym.core.task import Feature
from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.streams import WATCH, stream, uniform

# name -> (the value that reads as 0.5, meaning). Every list of tallies starts with these.
COMMON_TALLIES = {
    "quarantined": (1, "1 if it was in quarantine in the last step"),
    "watchers": (5, "living nodes that watch it"),
    "handed": (4, "others' packets that it was sent in the last step"),
    "forwarded": (4, "how many of those it was overheard to pass on"),
    "adverts": (2, "adverts it was overheard to send in the last step"),
    "total_handed": (40, "`handed`, since the start"),
    "total_forwarded": (40, "`forwarded`, since the start"),
    "total_adverts": (40, "`adverts`, since the start"),
    "forwarding": (1, "`total_forwarded` over what its watchers should have noticed; 1 at first"),
    "shortfall": (4, "by how many standard deviations `total_forwarded` falls short of that"),
}
QUARANTINED, WATCHERS, HANDED, FORWARDED, ADVERTS = range(5)
TOTAL_HANDED, TOTAL_FORWARDED, TOTAL_ADVERTS, FORWARDING, SHORTFALL = range(5, len(COMMON_TALLIES))


def tally_features(tallies: Mapping[str, tuple[float, str]]) -> tuple[Feature, ...]:
    return tuple(
        Feature(name, f"{meaning}; x is shown as x / (x + {scale:g})", scale, saturates=True)
        for name, (scale, meaning) in tallies.items()
    )


def tally_settings(tallies: Mapping[str, tuple[float, str]]) -> dict[str, Any]:
    return {"n_tallies": len(tallies), "tally_scales": [scale for scale, _ in tallies.values()]}


@kernel
def start_watching(net: Attacked) -> None:
    for tally in range(net.n_tallies):
        net.tallies[tally][:] = 0.0
    net.tallies[FORWARDING][:] = 1.0
    net.watched_alive = -1
    count_watchers(net)


@kernel
def count_watchers(net: Attacked) -> None:
    net.watch_key, net.watch_draws = stream(net, WATCH), 0
    if net.watched_alive == net.n_alive and net.max_speed_m == 0.0:
        return
    net.watched_alive = net.n_alive
    net.watchers[:] = 0
    for i in range(net.n_nodes):
        for watched in net.neighbours[i, :N_WATCHED]:
            net.watchers[watched] += net.alive[i] & (watched != i)
    for i in range(net.n_nodes):
        net.tallies[WATCHERS, i] = net.watchers[i]
        net.notice_chance[i] = 1.0 - net.miss_rate ** np.int64(net.watchers[i])


@kernel
def noticed(net: Attacked, i: int) -> bool:
    """Whether any watcher catches one thing that a node does."""
    net.watch_draws += 1
    return bool(uniform(net.watch_key, net.watch_draws) < net.notice_chance[i])


@kernel
def accumulate(net: Attacked, total: int, tally: int) -> None:
    totals, latest = net.tallies[total], net.tallies[tally]
    for i in range(net.n_nodes):
        totals[i] += latest[i]


@kernel
def close_tallies(net: Attacked) -> None:
    """Bring the common running totals up to date."""
    accumulate(net, TOTAL_HANDED, HANDED)
    accumulate(net, TOTAL_FORWARDED, FORWARDED)
    accumulate(net, TOTAL_ADVERTS, ADVERTS)
    tallies = net.tallies
    for i in range(net.n_nodes):
        expected = tallies[TOTAL_HANDED, i] * net.notice_chance[i]
        tallies[FORWARDING, i] = (tallies[TOTAL_FORWARDED, i] + 1.0) / (expected + 1.0)
        spread = np.sqrt(expected * (1.0 - net.notice_chance[i]) + 0.25)
        tallies[SHORTFALL, i] = max(expected - tallies[TOTAL_FORWARDED, i], 0.0) / spread
    for i in range(net.n_nodes):
        tallies[QUARANTINED, i] = net.barred[i]


@kernel
def show_tallies(net: Attacked) -> None:
    """Fill the last of the network's columns."""
    first = net.n_columns - net.n_tallies
    for tally in range(net.n_tallies):
        values, out, scale = net.tallies[tally], net.columns[first + tally], net.tally_scales[tally]
        for i in range(net.n_nodes):
            out[i] = values[i] / (values[i] + scale)
