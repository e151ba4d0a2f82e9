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
    net.kind[:], net.attacking[:] = HONEST, False
    net.first_acted[:] = net.barred_steps[:] = net.released_steps[:] = net.steps_at_large[:] = 0
    if net.attacker_placement != GIVEN:
        order = net.candidates[: net.n_nodes]
        shuffle_into(order, fold(key, _ORDER))
        measure_to_sinks(net)
        _pick(net, order)
    first = int(uniform(fold(key, _DEAL), 0) * net.n_dealt)
    for k, i in enumerate(net.attackers):
        net.kind[i], net.honest[i] = (first + k) % net.n_dealt, False
        for which in range(net.n_levers):
            net.levers[i, which] = net.dealt_levers[net.kind[i], which]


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
        pulled = False
        for which in range(net.n_levers):
            pulled |= net.levers[i, which] > 0
        on_duty = into_period < net.attack_duty * net.attack_period
        net.attacking[i] = started and pulled and on_duty and net.alive[i]


@kernel
def lever(net: Attacked, i: int, which: int) -> float:
    """How far a place pulls a lever in this step."""
    return float(net.levers[i, which]) if net.attacking[i] else 0.0


@kernel
def record_attack(net: Attacked, i: int) -> None:
    if not net.first_acted[i]:
        net.first_acted[i] = net.step


@kernel
def read_quarantine(net: Attacked, action: Array, n_shared: int) -> None:
    """The last entry of each node's part of the action."""
    width = (len(action) - n_shared) // net.n_nodes
    for i in range(net.n_nodes):
        net.quarantined[i] = action[n_shared + width * i + width - 1] > 0
    for i in range(net.n_nodes):
        free = net.alive[i] & ~net.quarantined[i]
        net.barred_steps[i] += net.alive[i] & net.quarantined[i]
        net.released_steps[i] += free & (net.barred_steps[i] > 0)


@kernel
def count_steps_at_large(net: Attacked) -> None:
    """Call it after the step's acts."""
    for i in net.attackers:
        net.steps_at_large[i] += net.first_acted[i] > 0 and net.alive[i] and not net.quarantined[i]
