"""What neighbours notice. Each node watches its five nearest, and each watcher misses some."""

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_gym.attacks.state import Attacked
from wsn_gym.core.arrays import Exposed
from wsn_gym.core.features import Feature
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import N_WATCHED
from wsn_gym.physics.streams import WATCH, stream, uniform

Counters = Mapping[str, tuple[float, str]]  # name -> (the value that reads as 0.5, meaning)

# Every list of counters starts with these.
COMMON_COUNTERS = {
    "quarantined": (1, "1 if the node was in quarantine in the last step."),
    "watchers": (5, "The living nodes that watch it."),
    "handed": (4, "Other nodes' packets that were sent to it in the last step."),
    "forwarded": (4, "How many of those it was overheard to pass on."),
    "adverts": (2, "Adverts that it was overheard to send in the last step."),
    "total_handed": (40, "`handed`, summed since the start."),
    "total_forwarded": (40, "`forwarded`, summed since the start."),
    "total_adverts": (40, "`adverts`, summed since the start."),
    "forwarding": (
        1,
        "(`total_forwarded` + 1) / (e + 1). Here e is how many packets its watchers would have "
        "overheard if it had passed all on.",
    ),
    "shortfall": (4, "How many standard deviations `total_forwarded` lies below e."),
}
QUARANTINED, WATCHERS, HANDED, FORWARDED, ADVERTS = range(5)
TOTAL_HANDED, TOTAL_FORWARDED, TOTAL_ADVERTS, FORWARDING, SHORTFALL = range(5, len(COMMON_COUNTERS))


def counter_features(counters: Counters) -> tuple[Feature, ...]:
    return tuple(
        Feature(name, meaning, scale, saturates=True, formula=f"x / (x + {scale:g})")
        for name, (scale, meaning) in counters.items()
    )


def counter_settings(counters: Counters, clues: Mapping[str, str]) -> dict[str, Any]:
    return {
        "n_counters": len(counters),
        "counter_scales": [scale for scale, _ in counters.values()],
        "n_clues": len(clues),
    }


def clue_arrays(clues: Mapping[str, str]) -> dict[str, Exposed]:
    """Clues sum up a node's history, so that a detector needs only a short window."""
    return {
        name: Exposed(meaning, functools.partial(_read_clue, k))
        for k, (name, meaning) in enumerate(clues.items())
    }


def _read_clue(index: int, state: Attacked) -> Array:
    return state.clues[:, index]


def record_array(counters: Counters, clues: Mapping[str, str]) -> Exposed:
    fields = np.dtype([(name, np.float32) for name in (*counters, *clues)])

    def read(state: Attacked) -> Array:
        values = np.concatenate([state.counters, state.clues], axis=1).swapaxes(1, 2)
        return np.ascontiguousarray(values).view(fields)[..., 0]

    meaning = "(n_envs, N) for each counter and clue, by name, as in `record['handed']`"
    return Exposed(meaning, read)


@kernel
def follow_watchers(net: Attacked) -> None:
    """Call it once the neighbours are known."""
    if net.was_moved:
        net.watched_alive = -1
    if net.step:
        return
    for counter in range(net.n_counters):
        net.counters[counter][:] = 0.0
    for clue in range(net.n_clues):
        net.clues[clue][:] = 0.0
    net.counters[FORWARDING][:] = 1.0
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
        net.counters[WATCHERS, i] = net.watchers[i]
        net.notice_chance[i] = 1.0 - net.miss_rate ** np.int64(net.watchers[i])


@kernel
def overheard(net: Attacked, i: int) -> bool:
    """Whether any watcher catches one thing that a node does."""
    net.watch_draws += 1
    return bool(uniform(net.watch_key, net.watch_draws) < net.notice_chance[i])


@kernel
def accumulate(net: Attacked, total: int, counter: int) -> None:
    totals, latest = net.counters[total], net.counters[counter]
    for i in range(net.n_nodes):
        totals[i] += latest[i]


@kernel
def update_totals(net: Attacked) -> None:
    """Bring the common running totals up to date."""
    accumulate(net, TOTAL_HANDED, HANDED)
    accumulate(net, TOTAL_FORWARDED, FORWARDED)
    accumulate(net, TOTAL_ADVERTS, ADVERTS)
    counters = net.counters
    for i in range(net.n_nodes):
        expected = counters[TOTAL_HANDED, i] * net.notice_chance[i]
        counters[FORWARDING, i] = (counters[TOTAL_FORWARDED, i] + 1.0) / (expected + 1.0)
        spread = np.sqrt(expected * (1.0 - net.notice_chance[i]) + 0.25)
        counters[SHORTFALL, i] = max(expected - counters[TOTAL_FORWARDED, i], 0.0) / spread
    for i in range(net.n_nodes):
        counters[QUARANTINED, i] = net.quarantined[i]


@kernel
def write_counter_columns(net: Attacked) -> None:
    """Fill the last of the network's columns."""
    first = net.n_columns - net.n_counters
    for counter in range(net.n_counters):
        values, out, scale = (
            net.counters[counter],
            net.columns[first + counter],
            net.counter_scales[counter],
        )
        for i in range(net.n_nodes):
            out[i] = values[i] / (values[i] + scale)
