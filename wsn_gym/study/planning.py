"""From the command line's words to the cases and entries of a study."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from wsn_gym.envs.registry import load_task
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.specs import NEXT_PARAMETER, in_force, parse_value
from wsn_gym.policies.registry import Entrant, policy_classes
from wsn_gym.study.jobs import Case, Entry

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[]*[)\]])")
# The attack suite compares defences, not every undefended protocol again.
_ATTACK_SUITE = (
    "leach-tuned",
    "rpl-tuned",
    "watchdog",
    "trust",
    "ids-guard",
    "oracle",
    "ppo",
    "ppo-undefended",
)


def _scenarios(env_id: str) -> list[Case]:
    return [Case(env_id, (), (f"scenario={name}",)) for name in load_task(env_id).config.scenarios]


def _attacks(env_id: str) -> list[Case]:
    names = "none", *load_task(env_id).config.attacks, "mixed"
    return [Case(env_id, (), (f"attack={name}",)) for name in names]


SUITES = {
    "clustering": lambda: _scenarios("WSNCluster-v0"),
    "routing": lambda: _scenarios("WSNRouting-v0"),
    "attacks": lambda: _attacks("WSNClusterAttack-v0") + _attacks("WSNRoutingAttack-v0"),
}


def plan_cases(
    env_id: str | None, suite: str | None, sets: Sequence[str], sweeps: Sequence[str]
) -> list[Case]:
    """An environment, or a suite, under each combination of the swept options."""
    if suite is None:
        if env_id is None:
            raise InputError("Name an environment, such as WSNCluster-v0, or give --suite.")
        bases = [Case(load_task(env_id).id)]
    elif suite == "all" or suite in SUITES:
        bases = [
            case for name, cases in SUITES.items() if suite in (name, "all") for case in cases()
        ]
        if env_id:
            bases = [case for case in bases if case.env_id == load_task(env_id).id]
            if not bases:
                raise InputError(f"The suite {suite!r} has no case of {env_id}.")
    else:
        raise unknown("suite", suite, [*SUITES, "all"])
    axes = [[f"{key}={value}" for value in values] for key, values in map(_split_values, sweeps)]
    cases = [
        Case(base.env_id, in_force(sets), base.varied + point)
        for base in bases
        for point in itertools.product(*axes)
    ]
    for case in cases:
        keys = [text.partition("=")[0].strip() for text in case.fixed + case.varied]
        for key in {key for key in keys[len(case.fixed) :] if keys.count(key) > 1}:
            raise InputError(f"{key} is varied by the suite or a sweep, so it cannot also be set.")
        case.config()
    return cases


def plan_entries(
    cases: Sequence[Case], specs: Sequence[str], tunes: Sequence[str], in_suite: bool = False
) -> list[Entry]:
    """Each policy in each case. Across several environments, a policy runs where it fits."""
    grids: dict[str, list[tuple[str, tuple[Any, ...]]]] = {}
    for text in tunes:
        label, *searches = NEXT_PARAMETER.split(text)
        if not searches:
            raise InputError(f"--tune takes LABEL,key=a,b,c, not {text!r}.")
        for key, values in map(_split_values, searches):
            if key in dict(grids.get(label, ())):
                raise InputError(f"--tune names {key} of {label} twice.")
            grids.setdefault(label, []).append((key, tuple(map(parse_value, values))))
    entries, labels = [], set()
    for spec in specs or policy_classes():
        entrant = Entrant.of(spec)
        fitting = [case for case in cases if entrant.fits(case.env_id)]
        if in_suite and not specs:
            fitting = [
                c for c in fitting if spec in _ATTACK_SUITE or not load_task(c.env_id).base_id
            ]
        grid = tuple(grids.get(entrant.label, ()))
        entries += [Entry(case, spec, grid) for case in fitting or (cases[:1] if specs else [])]
        labels.add(entrant.label)
    for label in grids.keys() - labels:
        raise unknown("policy to tune,", label, labels)
    return sorted(entries, key=lambda entry: cases.index(entry.case))


def _split_values(text: str) -> tuple[str, list[str]]:
    key, _, listed = text.partition("=")
    values = [value.strip() for value in _COMMA_OUTSIDE_BRACKETS.split(listed)]
    if not all(values) or len(set(values)) < len(values):
        raise InputError(f"Expected key=a,b,c with different values, not {text!r}.")
    return key.strip(), values
