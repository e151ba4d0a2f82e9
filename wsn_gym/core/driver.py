"""The compiled entry point of an environment, which advances a batch, and a loop around it."""

from collections.abc import Callable

import numpy as np

from wsn_gym.core.features import append_columns
from wsn_gym.jit.kernels import TIGHT_LOOPS, compile_lazily, kernel
from wsn_gym.jit.rows import Array, row_reader
from wsn_gym.physics.coverage import follow_coverage
from wsn_gym.physics.network import DUE, RUNNING, TERMINATED, TRUNCATED, Network
from wsn_gym.physics.streams import fold

Advance = Callable[[Array, Array, Array, Array], int]
LookAhead = Callable[[Array, Array, Array, Array, int, Array], None]

NOT_FINITE = -1
_EXPONENT = 0x7F800000


def build_advance[N: Network](
    env_id: str,
    state: type[N],
    begin: Callable[[N], None],
    play: Callable[[N, Array], tuple[float, bool]],
    settle: Callable[[N], None],
    observe: Callable[[N, Array], None],
) -> Advance:
    """Compose a task's kernels. `play` returns the reward and whether the episode is over."""
    read = row_reader(state)

    def advance(block: Array, actions: Array, obs: Array, rewards: Array) -> int:
        """Start the networks that are due and, given actions, step those that are running.

        `actions` and `obs` are flat. Returns how many episodes ended, or NOT_FINITE with
        nothing changed. The observation of a network that does neither is not written, and with
        an empty `obs` none is.
        """
        if not _all_finite(actions):
            return NOT_FINITE
        n_actions, n_observed, ended = len(actions) // len(block), len(obs) // len(block), 0
        # The networks that came last in one step are still in the cache, so they go first in the
        # next. They share nothing, so the order changes no result.
        backwards = read(block, 0).step & 1
        for k in range(len(block)):
            e = len(block) - 1 - k if backwards else k
            net = read(block, e)
            rewards[e] = 0.0
            if net.status == DUE:
                net.key = fold(fold(np.uint64(0), net.seed), net.episode)
                net.episode += 1
                net.step, net.status = 0, RUNNING
                begin(net)
            elif net.status == RUNNING and n_actions:
                if net.was_moved:
                    settle(net)
                    net.was_moved, net.n_sensing = False, -1
                net.step += 1
                rewards[e], over = play(net, actions[e * n_actions : (e + 1) * n_actions])
                if over or net.step >= net.max_steps:
                    net.status = TERMINATED if over else TRUNCATED
                    ended += 1
            else:
                continue
            settle(net)
            if not n_observed:
                continue
            if net.n_cells:
                follow_coverage(net)
            rows = obs[e * n_observed : (e + 1) * n_observed]
            observe(net, rows[: n_observed - net.n_nodes * net.n_appended])
            if net.n_appended:
                append_columns(net, rows)
        return ended

    advance.__qualname__ = f"advance_{state.__name__}"  # names the cache's files
    notice = f"wsn-gym: compiling {env_id}. Later runs load it from the cache."
    return compile_lazily(advance, TIGHT_LOOPS, state, notice)


def build_look_ahead(state: type[Network], advance: Advance) -> LookAhead:
    """Play candidate actions, one after another, on a spare row that stays in the cache."""

    def look_ahead(
        row: Array, spare: Array, spans: Array, actions: Array, steps: int, totals: Array
    ) -> None:
        """`spans` are the stretches of a row that a step can change. Rows are in 64-bit words."""
        block, no_obs, reward = spare.view(np.uint8), np.empty(0, np.float32), np.empty(1)
        _copy(row, spare[0])
        for k in range(len(actions)):
            for start, stop in spans:
                _copy(row[start:stop], spare[0, start:stop])
            for _ in range(steps):
                ended = advance(block, actions[k], no_obs, reward)
                totals[k] += reward[0]
                if ended:
                    break

    look_ahead.__qualname__ = f"look_ahead_{state.__name__}"
    return compile_lazily(look_ahead, {}, state)


@kernel
def _copy(source: Array, target: Array) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def _all_finite(values: Array) -> bool:
    """Reads the bits, because kernels are compiled on the promise that there is no NaN."""
    highest = np.int32(0)
    for i in range(len(values)):
        highest = max(highest, np.int32(np.float32(values[i]).view(np.int32) & _EXPONENT))
    return bool(highest != _EXPONENT)
