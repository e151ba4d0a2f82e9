"""A routed network as users' own functions see it."""

from functools import partial

from wsn_gym.core.arrays import NETWORK_ARRAYS, Exposed, mark_moved
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array
from wsn_gym.routing.state import RoutingNet


def _move_on_model(place: Exposed, state: RoutingNet, points_m: Array, chosen: Array) -> None:
    if state.records["n_traced"].any():
        raise InputError("measured links cannot follow a move.")
    assert place.write
    place.write(state, points_m, chosen)


def _move_interferers(state: RoutingNet, points_m: Array, chosen: Array) -> None:
    mark_moved(state, points_m, chosen)
    state.interferer_held[chosen] |= (points_m != state.interferer_m).any(axis=2)[chosen]
    state.interferer_m[chosen] = points_m[chosen]


ARRAYS = NETWORK_ARRAYS | {
    **{
        name: place._replace(write=partial(_move_on_model, place))
        for name, place in NETWORK_ARRAYS.items()
        if name in ("positions", "sink")
    },
    "parent": Exposed("(n_envs, N) next hop; N is the sink, -1 none", lambda s: s.parent[:, :-1]),
    "queue": Exposed("(n_envs, N) packets queued", lambda s: s.queue_length[:, :-1]),
    "noise_db": Exposed("(n_envs, N) noise above the floor", lambda s: s.noise_rise_db[:, :-1]),
    "generated": Exposed("(n_envs,) readings due so far", lambda s: s.generated),
    "delivered": Exposed("(n_envs,) readings delivered so far", lambda s: s.delivered),
    "dropped": Exposed("(n_envs,) readings lost so far", lambda s: s.dropped.sum(axis=1)),
    "latency_s": Exposed("(n_envs,) summed over those delivered", lambda s: s.total_latency_s),
    "interferers": Exposed(
        "(n_envs, n_interferers, 2) metres. Features cannot read it",
        lambda s: s.interferer_m,
        rewards_only=True,
        write=_move_interferers,
    ),
}
