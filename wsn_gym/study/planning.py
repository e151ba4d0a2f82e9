"""From the command line's words to the cases and entries of a study."""

import itertools
import re
from collections.abc import Sequence
from typing import Any

from wsn_gym.envs.engine.batch import Engine
from wsn_gym.envs.registry import environment_ids, load_task
from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.specs import NEXT_PARAMETER, in_force, key_of, parse_value
from wsn_gym.physics.network import RUNNING
from wsn_gym.policies.registry import PolicySpec, usual_policies
from wsn_gym.study.jobs import Case, Entry

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^(\[]*[)\]])")


def suites() -> dict[str, list[Case]]:
    """Each suite's cases, from the environments that take part in it."""
    found: dict[str, list[Case]] = {}
    for task in map(load_task, environment_ids()):
        if task.suite:
            options = [(case,) if isinstance(case, str) else case for case in task.suite.cases]
            cases = [Case(task.id, (), varied) for varied in options]
            found.setdefault(task.suite.name, []).extend(cases)
    return found


def _usual_specs(case: Case, in_suite: bool) -> list[str]:
    """The policies that run if the user names none."""
    suite, config = load_task(case.env_id).suite, case.config()
    if in_suite and suite and case.varied[0] in suite.own_policies:
        return [*suite.own_policies[case.varied[0]]]
    return usual_policies(case.env_id, config, suite.policies if in_suite and suite else ())


def plan_cases(
    env_id: str | None, suite: str | None, sets: Sequence[str], sweeps: Sequence[str]
) -> list[Case]:
    """An environment, or a suite, under each combination of the swept options."""
    if suite is None:
        if env_id is None:
            raise InputError("Name an environment, such as WSNCluster-v0, or give --suite.")
        bases = [Case(load_task(env_id).id)]
    elif suite in (known := suites()) or suite == "all":
        bases = [case for name, cases in known.items() if suite in (name, "all") for case in cases]
        if env_id:
            bases = [case for case in bases if case.env_id == load_task(env_id).id]
            if not bases:
                raise InputError(f"The suite {suite!r} has no case of {env_id}.")
    else:
        raise unknown("suite", suite, [*known, "all"])
    axes = [[f"{key}={value}" for value in values] for key, values in map(_split_values, sweeps)]
    taken = {key_of(text) for text in (*sets, *sweeps)}
    cases = [
        Case(base.env_id, in_force(sets), base.varied + point)
        for base in dict.fromkeys(_without(taken, case) for case in bases)
        for point in itertools.product(*axes)
    ]
    for case in cases:
        keys = [*map(key_of, case.fixed + case.varied)]
        for key in {key for key in keys[len(case.fixed) :] if keys.count(key) > 1}:
            raise InputError(f"{key} is varied by the suite or a sweep, so it cannot also be set.")
        case.config()
    return cases


def _without(keys: set[str], case: Case) -> Case:
    """A suite's case, less those of its further options that the user has chosen."""
    if "attacker_placement" in keys:  # a list of nodes decides the share
        keys = keys | {"attacker_share"}
    further = (text for text in case.varied[1:] if key_of(text) not in keys)
    return Case(case.env_id, (), (*case.varied[:1], *further))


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
    usual = {} if specs else {case: _usual_specs(case, in_suite) for case in cases}
    for spec in specs or dict.fromkeys(itertools.chain(*usual.values())):
        policy_spec = PolicySpec.of(spec)
        fitting = [c for c in cases if policy_spec.fits(c.env_id) and (specs or spec in usual[c])]
        grid = tuple(grids.get(policy_spec.label, ()))
        entries += [Entry(case, spec, grid) for case in fitting or (cases[:1] if specs else [])]
        labels.add(policy_spec.label)
    for label in grids.keys() - labels:
        raise unknown("policy to tune,", label, labels)
    return sorted(entries, key=lambda entry: cases.index(entry.case))


def without_hopeless_tracks(
    entries: Sequence[Entry], seeds: Sequence[int]
) -> tuple[list[Entry], dict[Case, list[str]]]:
    """A suite's entries, less the tracks in which even the planner averages a score under 1.

    A table of those would rank zeros. It also returns the tracks that each case lost.
    """
    tracks = [load_task(e.case.env_id).track_of(e.resolve()[1]) for e in entries]
    left_out: dict[Case, list[str]] = {}
    for case, track in dict.fromkeys(zip((e.case for e in entries), tracks, strict=True)):
        if _is_hopeless(case, track, seeds):
            left_out.setdefault(case, []).append(track)
    kept = [e for e, t in zip(entries, tracks, strict=True) if t not in left_out.get(e.case, ())]
    return kept, left_out


def _is_hopeless(case: Case, track: str, seeds: Sequence[int]) -> bool:
    task = load_task(case.env_id)
    if not task.suite or track not in task.suite.planners:
        return False
    planner, config = Entry(case, task.suite.planners[track]).resolve()
    engine, lacking = Engine(case.env_id, config.replace(**task.tuning_goals[0][1])), len(seeds)
    for seed in seeds:  # only until the scores add up to 1 for each seed
        engine.seed([seed])
        policy, obs = planner.build(engine, [seed]), engine.reset()
        while engine.status[0] == RUNNING and engine.metrics(0)["score"] < lacking:
            obs = engine.step(policy.predict(obs)[0], engine.action_shape)[0]
        if (lacking := lacking - int(engine.metrics(0)["score"])) <= 0:
            return False
    return True


def _split_values(text: str) -> tuple[str, list[str]]:
    key, _, listed = text.partition("=")
    values = [value.strip() for value in _COMMA_OUTSIDE_BRACKETS.split(listed)]
    if not all(values) or len(set(values)) < len(values):
        raise InputError(f"Expected key=a,b,c with different values, not {text!r}.")
    return key.strip(), values
