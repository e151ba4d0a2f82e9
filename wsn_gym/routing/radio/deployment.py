"""Drawing a network that can be routed."""

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.layouts import place_nodes
from wsn_gym.physics.network import FIXED
from wsn_gym.physics.streams import LAYOUT, fold, stream
from wsn_gym.physics.topology import index_nodes
from wsn_gym.routing.radio.channel import clear_receiver_cache, find_receivers_in_range
from wsn_gym.routing.state import RoutingNet

_SPARE = 2.0  # 3 dB
_SINK_NEIGHBOURS = 5
_MOST_DRAWS = 100


@kernel
def deploy(net: RoutingNet) -> None:
    """Redraw a random layout until it is well connected. A field too sparse keeps its last draw."""
    for attempt in range(_MOST_DRAWS):
        key = fold(stream(net, LAYOUT), attempt)
        place_nodes(net, key)
        net.shadow_key = fold(key, 3)
        index_nodes(net)
        clear_receiver_cache(net)
        if net.placement == FIXED or _well_connected(net):
            return


@kernel
def _well_connected(net: RoutingNet) -> bool:
    reached, order, count, done = net.handed_over, net.receiver, 1, 0
    reached[:] = False
    reached[net.n_nodes], order[0] = True, net.n_nodes
    while done < count < net.n_places:
        for k in range(find_receivers_in_range(net, int(order[done]))):
            other = net.receivers_in_range[k]
            if net.receiver_gain[k] >= _SPARE * net.floor_mw and not reached[other]:
                reached[other], order[count] = True, other
                count += 1
        done += 1
        if count <= min(_SINK_NEIGHBOURS, (net.n_nodes + 1) // 2):
            return False
    return count == net.n_places
