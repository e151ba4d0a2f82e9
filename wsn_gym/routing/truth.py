"""The true links of a routed network, for oracles."""

import functools
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.jit.kernels import TIGHT_LOOPS, compile_lazily
from wsn_gym.jit.rows import Array, row_reader
from wsn_gym.routing.radio.channel import (
    best_chance,
    fading,
    find_receivers_in_range,
    mean_gain,
    noise_at_mw,
)

_USUAL_LINKS = 64  # for each node


class TrueLinks(NamedTuple):
    """The links into place j are the rows from `starts[j]` up to `starts[j + 1]`."""

    starts: Array
    sender: Array
    sinr: Array  # (links, 2): of a frame at full power, and of its acknowledgement, before jitter
    best_chance: Array  # (links, 2): of the same, if nothing disturbs them
    can_send: Array  # (N + 1,): the noise does not keep its channel busy


def true_links(state: Any, row: int = 0) -> TrueLinks:
    """Every link of a routed network as it will be in the coming second, with fading and noise.

    This is ground truth, which only a policy that is tagged `oracle` may read.

    Args:
        state: The state of a batch, which is `engine.state` in `Policy.attach`.
        row: Which network of the batch.

    Returns:
        The fields `starts`, `sender`, `sinr`, `best_chance` and `can_send`. The links into place
        j, where N is the sink, are the rows from `starts[j]` up to `starts[j + 1]`. `sinr` and
        `best_chance` have a column for the frame, and one for its acknowledgement.

    Example:
        >>> env = gym.make("WSNRouting-v0", layout=[(10, 0)], sink=(0, 0))
        >>> obs, info = env.reset(seed=0)
        >>> true_links(env.engine.state).sender.tolist()
        [1, 0]
    """
    net = state[row]
    starts = np.full(net.n_places + 1, _USUAL_LINKS * net.n_places)
    while True:  # a first call tells how much room a dense network needs
        sender, values = np.empty(starts[-1], np.int64), np.empty((starts[-1], 4))
        _lister(state.__class__)(state.block, row, starts, sender, values)
        if starts[-1] <= len(sender):
            found, can_send = values[: starts[-1]], net.noise_mw < net.carrier_sense_mw
            return TrueLinks(starts, sender[: starts[-1]], found[:, :2], found[:, 2:], can_send)


@functools.cache
def _lister(state: Any) -> Any:
    read = row_reader(state)

    def list_links(block: Array, row: int, starts: Array, sender: Array, values: Array) -> None:
        net, count = read(block, row), 0
        for j in range(net.n_places):
            starts[j] = count
            for k in range(find_receivers_in_range(net, j)):
                if count < len(sender):
                    sender[count] = i = int(net.receivers_in_range[k])
                    fade, link = fading(net, i, j, net.step + 1), values[count]
                    link[0] = mean_gain(net, i, j) * fade / noise_at_mw(net, j)
                    link[1] = net.receiver_gain[k] * fade / noise_at_mw(net, i)
                    link[2], link[3] = best_chance(net, i, j), best_chance(net, j, i)
                count += 1
        starts[net.n_places] = count

    list_links.__qualname__ = f"list_links_{state.__name__}"  # names the cache's files
    return compile_lazily(list_links, TIGHT_LOOPS, state)
