"""What the two attack environments add to their base's metrics, tables and pictures."""

import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np

from wsn_gym.attacks.benchmark import suite
from wsn_gym.attacks.state import Attacked
from wsn_gym.core.arrays import Exposed, nodes_m
from wsn_gym.core.showing import Column, Scene
from wsn_gym.core.task import Task

_MEANINGS = {
    "attackers_caught": "share of attackers that were ever in quarantine",
    "honest_barred": "honest nodes that were ever in quarantine",
    "honest_barred_share": "share of honest nodes' steps that they spent in quarantine",
    "time_to_detect": "mean steps from an attacker's first act to its quarantine, of those caught",
}
_DESCRIPTION = (
    "Some nodes attack, and only the others' readings and deaths count. Every action mode has a "
    "last entry for each node, `quarantine`. Above 0, the node may not lead or relay, and the sink "
    "discards its readings."
)
_COLUMNS = (
    Column("attackers_caught", "attackers caught", ".0%"),
    Column("honest_barred", "honest quarantined", ".1f"),
    Column("time_to_detect", "steps to detect", ".1f"),
)


def defence_metrics(net: Attacked, attacks: tuple[str, ...]) -> dict[str, float]:
    honest, quarantined_at, acted_at = net.honest, net.first_quarantined, net.first_acted
    found: dict[str, float] = {
        "honest_barred": int((quarantined_at[honest] > 0).sum()),
        "honest_barred_share": int(net.quarantined_steps) / max(int(honest.sum() * net.step), 1),
    }
    if net.n_attackers:
        found["attackers_caught"] = float((quarantined_at[~honest] > 0).mean())
    if (caught := (quarantined_at > 0) & (acted_at > 0)).any():
        found["time_to_detect"] = float(np.maximum(quarantined_at - acted_at, 0)[caught].mean())
    for name, packets, wasted_j in zip(
        attacks, net.lost_to.tolist(), net.wasted_j.tolist(), strict=True
    ):
        found |= {f"lost_to_{name}": packets, f"energy_lost_to_{name}_j": wasted_j}
    return found


def under_attack(base: Task, config: Any, score: str, hidden: tuple[str, ...], **own: Any) -> Task:
    """The base task with quarantine and the defence's metrics. `own` replaces its fields.

    `hidden` names the base's exposed arrays that count honest nodes only.
    """
    attacks = config.attacks
    meanings = {**base.metric_meanings, "score": score, **_MEANINGS}
    for name in attacks:
        meanings[f"lost_to_{name}"] = f"honest readings lost to {name}"
        meanings[f"energy_lost_to_{name}_j"] = f"honest nodes' energy wasted by {name}"
    exposed: Mapping[str, Exposed] = {
        k: v._replace(rewards_only=v.rewards_only or k in hidden) for k, v in base.exposed.items()
    }
    quarantined = Exposed("(n_envs, N) bool: in quarantine", lambda s: s.quarantined[:, :-1])

    def scene(net: Attacked) -> Scene:
        plain, at_m = base.scene(net), nodes_m(net)
        marks = {"attacker": at_m[~net.honest], "quarantined": at_m[net.quarantined[:-1]]}
        return plain._replace(marked={**plain.marked, **marks})

    fields = {
        "base_id": base.id,
        "config": config,
        "actions": {name: mode.with_quarantine() for name, mode in base.actions.items()},
        "exposed": {**exposed, "quarantined": quarantined},
        "metric_meanings": meanings,
        "columns": own.pop("columns") + _COLUMNS,
        "breakdowns": {
            **base.breakdowns,
            "attack losses (readings)": tuple(f"lost_to_{a}" for a in attacks),
        },
        # A protocol with no defence is tuned for peace, so that every attack meets the same one.
        "tuning_goals": tuple(
            (goal, {**options, "attack": "none"}) for goal, options in base.tuning_goals
        ),
        "scene": scene,
        "markers": {**base.markers, "attacker": ("D", "red"), "quarantined": ("X", "darkorange")},
        "description": f"{base.description} {_DESCRIPTION} {own.pop('description')}",
        "suite": suite(config, base.reference_policy),
        "bound": None,
        "carried": None,
    }
    return dataclasses.replace(base, **fields | own)
