"""Between the radio and the protocol: what a node sends next, and what it does with a frame."""

from wsn_gym.jit.kernels import kernel
from wsn_gym.routing import stages
from wsn_gym.routing.protocol import rpl, signalling
from wsn_gym.routing.protocol.energy_news import hear_energy
from wsn_gym.routing.protocol.queues import hand_over, release_first
from wsn_gym.routing.protocol.tables import SNR_SMOOTHING, update_etx, update_snr
from wsn_gym.routing.state import (
    ADVERT,
    DAO,
    DATA,
    FILLER,
    NO_PATH,
    NO_SIGNALLING,
    NONE,
    PROBE,
    REQUEST,
    RETRIES,
    RPL,
    RoutingNet,
)

Advert = tuple[float, int, int]
"""A rank, the hops and a version."""


@kernel
def next_kind(net: RoutingNet, i: int) -> int:
    """Signalling goes before data, but for the filler of long updates."""
    for kind in range(DATA + 1, FILLER):
        if net.frames_due[i, kind]:
            return kind
    if net.queue_length[i] and net.parent[i] != NONE:
        return DATA
    return FILLER if net.frames_due[i, FILLER] else NONE


@kernel
def address(net: RoutingNet, i: int, kind: int) -> bool:
    """Set the receiver of the next attempt, which is NONE for all. False if there is no route."""
    if net.taken[i]:
        return True
    if kind == DATA or kind == DAO:  # noqa: SIM109
        net.receiver[i] = net.parent[i]
        net.frames_due[i, DAO] *= net.parent[i] != NONE
        return bool(net.parent[i] != NONE)
    if not net.failures[i]:
        net.receiver[i] = net.addressee[i, kind]
    return True


@kernel
def compose(net: RoutingNet, i: int, kind: int) -> Advert:
    """What a frame says of its sender's route. The rank includes the sender's penalty."""
    rank, hops, version = net.rank[i] + net.rank_penalty[i], int(net.hops[i]), int(net.version[i])
    if kind == ADVERT:
        net.advertised_rank[i], net.advertised_version[i] = net.rank[i], version
        net.advertised_penalty[i], net.advertised_step[i] = net.rank_penalty[i], net.step
        net.refresh[i] += i == net.n_nodes
    if kind == ADVERT or kind == PROBE:  # noqa: SIM109
        return stages.claim(net, i, rank, hops, version)
    return rank, hops, version


@kernel
def take_unicast(net: RoutingNet, i: int, sender: int, kind: int, snr: float) -> None:
    if kind == DATA:
        rank_error = net.signalling == RPL and rpl.hear_data(net, i, sender)
        if net.signalling != RPL and net.signalling != NO_SIGNALLING:
            signalling.hear_data(net, i, sender)
        hand_over(net, sender, i, rank_error)
    elif not net.quarantined[sender]:
        take_signalling(net, i, sender, kind, snr, compose(net, sender, kind))


@kernel
def take_signalling(
    net: RoutingNet, i: int, sender: int, kind: int, snr: float, advert: Advert
) -> None:
    rank, hops, version = advert
    if kind == ADVERT or kind == PROBE:  # noqa: SIM109
        if net.signalling == RPL:
            rpl.hear_dio(net, i, sender, snr, rank, hops, version)
        else:
            signalling.hear_advert(net, i, sender, snr, rank, hops, version)
        if net.tells_energy:
            hear_energy(net, i, sender)
    elif kind == REQUEST and net.signalling != NO_SIGNALLING:
        signalling.hear_request(net, i, sender)
    elif kind == DAO or kind == NO_PATH:  # noqa: SIM109
        rpl.hear_dao(net, i, sender)


@kernel
def hear_ack(net: RoutingNet, i: int, snr: float) -> None:
    if net.receiver[i] == net.parent[i]:
        update_snr(net, i, int(net.parent_entry[i]), snr, SNR_SMOOTHING / 3)


@kernel
def finish(net: RoutingNet, i: int, kind: int, acknowledged: bool, on_air: bool) -> None:
    """A frame has had its last attempt. That was not `on_air` if the channel stayed busy."""
    broken = False
    if net.signalling == RPL:
        if on_air and net.receiver[i] != NONE:
            rpl.update_etx(net, i, acknowledged)
    elif kind == DATA:
        broken = update_etx(net, i, acknowledged)
    if kind == DATA:
        net.blamed[net.receiver[i]] += not net.handed_over[i]
        net.unacknowledged[i] += not acknowledged
        release_first(net, i, RETRIES)
    else:
        net.frames_due[i, kind] = max(net.frames_due[i, kind] - 1, 0)
    if broken:
        signalling.lose_parent(net, i)
