"""What the two attack environments add to their base's metrics, tables and pictures."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from wsn_gym.attacks.config import USUAL_DOSE
from wsn_gym.attacks.state import Attacked
from wsn_gym.attacks.telemetry import Counters, clue_arrays, record_array
from wsn_gym.core.arrays import Exposed, nodes_m
from wsn_gym.core.showing import Column, Scene
from wsn_gym.core.task import Task

_MEANINGS = {
    "attackers_caught": "share of attackers that were put in quarantine, and then spent more steps "
    "in it than outside",
    "honest_barred": "honest nodes that were ever in quarantine",
    "honest_barred_share": "share of honest nodes' steps that they spent in quarantine",
    "time_to_detect": "mean steps that a caught attacker spent outside quarantine, from its first "
    "act on",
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


def defence_metrics(net: Attacked) -> dict[str, float]:
    honest, barred = net.honest, net.barred_steps
    found: dict[str, float] = {
        "honest_barred": int((barred[honest] > 0).sum()),
        "honest_barred_share": int(barred[honest].sum()) / max(int(honest.sum() * net.step), 1),
    }
    caught = ~honest & (barred > net.released_steps)
    if net.n_attackers:
        found["attackers_caught"] = float(caught[~honest].mean())
    if (timed := caught & (net.first_acted > 0)).any():
        found["time_to_detect"] = float(net.steps_at_large[timed].mean())
    return found


def under_attack(
    base: Task,
    config: Any,
    meanings: Mapping[str, str],
    hidden: tuple[str, ...],
    record: tuple[Counters, Mapping[str, str]],
    **own: Any,
) -> Task:
    """The base task with quarantine and the defence's metrics. `own` replaces its fields.

    `meanings` are of the metrics that it adds or changes. `hidden` names the base's exposed arrays
    that count honest nodes only. `record` is its counters and its clues.
    """
    exposed: Mapping[str, Exposed] = {
        k: v._replace(rewards_only=v.rewards_only or k in hidden) for k, v in base.exposed.items()
    }
    quarantined = Exposed("(n_envs, N) bool: in quarantine", lambda s: s.quarantined[:, :-1])
    attackers = Exposed("(n_envs, N) bool: compromised", lambda s: ~s.honest, rewards_only=True)

    def scene(net: Attacked) -> Scene:
        plain, at_m = base.scene(net), nodes_m(net)
        marks = {"attacker": at_m[~net.honest], "quarantined": at_m[net.quarantined[:-1]]}
        return plain._replace(marked={**plain.marked, **marks})

    fields = {
        "base_id": base.id,
        "config": config,
        "actions": {name: mode.with_quarantine() for name, mode in base.actions.items()},
        "exposed": {
            **exposed,
            "quarantined": quarantined,
            "attackers": attackers,
            "record": record_array(*record),
        },
        "telemetry": {**base.telemetry, **clue_arrays(record[1])},
        "metric_meanings": {**base.metric_meanings, **meanings, **_MEANINGS},
        "columns": own.pop("columns") + _COLUMNS,
        # A protocol with no defence is tuned for peace, so that every attack meets the same one.
        "tuning_goals": tuple(
            (goal, {**options, **USUAL_DOSE, "attack": "none"})
            for goal, options in base.tuning_goals
        ),
        "scene": scene,
        "markers": {**base.markers, "attacker": ("D", "red"), "quarantined": ("X", "darkorange")},
        "description": f"{base.description} {_DESCRIPTION} {own.pop('description')}",
        "bound": None,
        "carried": None,
    }
    return dataclasses.replace(base, **fields | own)
