"""What happens to every kind of network at the start of an episode, and at the end of a step."""

import numpy as np

from wsn_gym.jit.kernels import kernel
from wsn_gym.physics.layouts import place_nodes
from wsn_gym.physics.ledger import charge_batteries, drain_batteries, harvest
from wsn_gym.physics.mobility import move_nodes, start_waypoints
from wsn_gym.physics.network import Network
from wsn_gym.physics.streams import ACTION, LAYOUT, stream


@kernel
def start_network(net: Network) -> None:
    """A kernel that places the nodes and fills their batteries, as the options say.

    Args:
        net: The network whose episode begins.

    Example:
        >>> begin = kernel(lambda net: start_network(net))
    """
    place_nodes(net, stream(net, LAYOUT))
    start_waypoints(net)
    charge_batteries(net)


@kernel
def finish_step(net: Network) -> int:
    """A kernel that takes `net.cost_j` from the batteries, harvests, and moves the nodes.

    Args:
        net: The network. `net.cost_j[0, i]` is what node i must pay in this step.

    Returns:
        How many nodes could not pay, and died.

    Example:
        >>> play = kernel(lambda net, action: (1.0, finish_step(net) > 0))
    """
    deaths = drain_batteries(net)
    harvest(net)
    move_nodes(net)
    return deaths


@kernel
def step_key(net: Network) -> np.uint64:
    """A kernel that gives a task its random draws. They depend on seed, episode and step alone.

    Args:
        net: The network.

    Returns:
        A key for `wsn_gym.compiling.uniform`.

    Example:
        >>> is_lost = kernel(lambda net, node: uniform(step_key(net), node) < 0.1)
    """
    return stream(net, ACTION)
