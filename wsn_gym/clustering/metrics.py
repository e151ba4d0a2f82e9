"""What an episode achieved."""

from wsn_gym.clustering.state import CAUSES, ClusterNet
from wsn_gym.core.metrics import KEPT, EnergyMetrics, deaths_so_far, looks_back
from wsn_gym.core.showing import Column

ENERGY = EnergyMetrics(CAUSES)
MEANINGS = {
    "score": "number of rounds completed before the first death",
    "first_failure": "round that ended the score: that of the first death or, if it came sooner, "
    "of the first reading out of range",
    "first_death": "round of the first death, counting from 1",
    "half_death": "round by which half of the nodes are dead",
    "last_death": "round of the last death",
    "steps": "rounds played",
    "alive": "nodes alive",
    "delivered": "readings that reached the sink",
    "pdr": "`delivered` / (nodes * rounds), so a dead node's readings stay due",
    "pdr_living": "`delivered` / readings that living nodes made, which is the papers' ratio",
    "delay_slots": "mean TDMA slots until the sink has a round's packets",
    "heads": f"number of heads in the last round; {KEPT}",
    "heads_per_round": "mean number of heads",
    "multi_hop_rounds": "rounds in which a reading was relayed, other than by one head",
    "rerouted": "times a node sent direct because its parent was dead or forbidden, or its path "
    "looped",
    "out_of_range": "readings whose path had a link longer than `range_m`",
    "energy_per_reading_j": "energy spent per reading delivered",
    **ENERGY.meanings,
}
COLUMNS = (
    Column("score", "score", ".1f", "first_failure", axis="rounds before the first death"),
    Column("first_death", "first death", ".0f", "first_death"),
    Column("half_death", "half death", ".0f", "half_death"),
    Column("last_death", "last death", ".0f", "last_death"),
    Column("delivered", "delivered", ".0f"),
    Column("pdr_living", "delivery ratio", ".1%"),
)


def metrics(net: ClusterNet) -> dict[str, float]:
    """One network's metrics so far. What has not happened yet is left out."""
    death_steps, rounds = net.death_step[net.honest], int(net.step)
    deaths, milestones = death_steps[death_steps > 0], deaths_so_far(net)
    n_nodes, n_alive = len(death_steps), len(death_steps) - len(deaths)
    delivered, energy = int(net.delivered), ENERGY.read(net)
    found: dict[str, float] = {"score": rounds}
    ends = milestones.get("first_death"), net.first_out_of_range
    if failures := [int(step) for step in ends if step]:
        found = {"score": min(failures) - 1, "first_failure": min(failures)}
    found |= milestones
    found |= {"steps": rounds, "alive": n_alive, "delivered": delivered}
    if rounds:
        found["pdr"] = delivered / (n_nodes * rounds)
        found["pdr_living"] = delivered / (int(deaths.sum()) + n_alive * rounds)
        found["delay_slots"] = float(net.delay_slots) / rounds
        found["heads"] = int(net.whole_n_heads if looks_back(net) else net.n_heads)
        found["heads_per_round"] = int(net.head_rounds) / rounds
    found["multi_hop_rounds"] = int(net.multi_hop_rounds)
    found["rerouted"] = int(net.rerouted)
    found["out_of_range"] = int(net.out_of_range)
    if delivered:
        found["energy_per_reading_j"] = energy["energy_spent_j"] / delivered
    return found | energy
