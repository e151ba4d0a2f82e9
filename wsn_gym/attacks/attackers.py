"""Who attacks, and when."""

from wsn_gym.attacks.state import GIVEN, HONEST, N_REGIONS, NEAR_SINK, SPREAD, Attacked
from wsn_gym.jit.kernels import kernel
from wsn_gym.jit.rows import Array
from wsn_gym.physics.streams import ATTACK, episode_stream, fold, shuffle_into, stream, uniform
from wsn_gym.physics.topology import measure_to_sinks

_ORDER, _DEAL, _PHASE = range(3)
_REGIONS_ACROSS = 5


@kernel
def choose_attackers(net: Attacked) -> None:
    """Choose the episode's attackers. With a larger share, the same ones are among them."""
    key = episode_stream(net, ATTACK)
    net.kind[:] = net.active_kind[:] = HONEST
    net.first_acted[:] = net.first_quarantined[:] = 0
    net.lost_to[:] = 0
    net.wasted_j[:] = 0.0
    net.quarantined_steps = 0
    if net.attacker_placement != GIVEN:
        order = net.candidates[: net.n_nodes]
        shuffle_into(order, fold(key, _ORDER))
        measure_to_sinks(net)
        _pick(net, order)
    first = int(uniform(fold(key, _DEAL), 0) * net.n_dealt)
    for k in range(net.n_attackers):
        net.kind[net.attackers[k]] = net.dealt_kinds[(first + k) % net.n_dealt]
        net.honest[net.attackers[k]] = False


@kernel
def _pick(net: Attacked, order: Array) -> None:
    """Take nodes in `order`, in passes that each admit more than the last."""
    count, reach_m2 = 0, _reach_m2(net)
    net.region_counts[:] = 0
    for sweep in range(3):
        quota = net.n_attackers // N_REGIONS + sweep if sweep < 2 else net.n_nodes
        for i in order:
            if count == net.n_attackers or not net.honest[i]:
                continue
            region, to_sink_m2 = _region(net, i), net.sink_m2[i]
            if net.attacker_placement == SPREAD and net.region_counts[region] >= quota:
                continue
            if to_sink_m2 < reach_m2 or (sweep and to_sink_m2 == reach_m2):
                net.attackers[count], net.honest[i] = i, False
                net.region_counts[region] += 1
                count += 1


@kernel
def _region(net: Attacked, i: int) -> int:
    across = (net.x_m[i] - net.left_m) / max(net.width_m, 1e-9)
    upper = net.y_m[i] - net.bottom_m > net.height_m / 2
    return min(int(across * _REGIONS_ACROSS), _REGIONS_ACROSS - 1) + _REGIONS_ACROSS * int(upper)


@kernel
def _reach_m2(net: Attacked) -> float:
    """The least squared distance from the sink that holds enough nodes, by bisection."""
    low_m2, high_m2 = -1.0, 1e20
    for _ in range(140 if net.attacker_placement == NEAR_SINK else 0):
        middle_m2, count = (low_m2 + high_m2) / 2, 0
        for i in range(net.n_nodes):
            count += net.sink_m2[i] <= middle_m2
        if count >= net.n_attackers:
            high_m2 = middle_m2
        else:
            low_m2 = middle_m2
    return high_m2


@kernel
def activate_attackers(net: Attacked) -> None:
    """Decide who attacks in this step."""
    net.attack_key, phases = stream(net, ATTACK), fold(episode_stream(net, ATTACK), _PHASE)
    started = net.step > net.attack_start and net.attack_intensity > 0
    for i in net.attackers:
        into_period = (net.step + int(uniform(phases, i) * net.attack_period)) % net.attack_period
        on = started and net.alive[i] and into_period < net.attack_duty * net.attack_period
        net.active_kind[i] = net.kind[i] if on else HONEST


@kernel
def record_attack(net: Attacked, i: int) -> None:
    if not net.first_acted[i]:
        net.first_acted[i] = net.step


@kernel
def read_quarantine(net: Attacked, action: Array, n_shared: int) -> None:
    """The last entry of each node's part of the action."""
    width, wrongly = (len(action) - n_shared) // net.n_nodes, 0
    for i in range(net.n_nodes):
        net.quarantined[i] = action[n_shared + width * i + width - 1] > 0
    for i in range(net.n_nodes):
        newly = net.quarantined[i] & (net.first_quarantined[i] == 0)
        net.first_quarantined[i] += net.step * newly
        wrongly += net.quarantined[i] & net.honest[i] & net.alive[i]
    net.quarantined_steps += wrongly
