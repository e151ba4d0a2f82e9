"""Running policies on the same seeds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import pandas as pd

from wsn_gym.core.task import Task
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.play import FIRST_LEADERBOARD_SEED, Episode, batches, play
from wsn_gym.episodes.traces import Tracer, traced_names
from wsn_gym.inputs.errors import InputError, whole_number
from wsn_gym.inputs.specs import as_text
from wsn_gym.policies.registry import PolicySpec


def evaluate(
    env_id: str,
    policies: Any,
    seeds: int | Iterable[int] = 30,
    *,
    traces: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Run policies on the same seeds.

    A clustered network runs to its last death, and a death that never came is empty.

    Args:
        env_id: The environment's id.
        policies: A list of policies, or a dict of them by label. Each is a name, a path, a
            `Policy` class or anything with `predict`. Under a label, a list holds one agent's
            training runs, which the column `run` then numbers.
        seeds: A list of seeds, or a count of the leaderboard's.
        traces: Whether to return a row for each step, with `step` and every metric so far.
        **options: Options of the environment. Each policy adds those of its own protocol.

    Returns:
        A row for each policy and seed, with `policy`, `seed`, every metric and `decision_us`. If a
        policy overruled one of your options, the column `ran_under` says so. If one ran in another
        track than the default, a column such as `relaying` gives each row's.

    Example:
        >>> table = evaluate("WSNCluster-v0", ["leach", "direct"], seeds=2, n_nodes=20)
        >>> table["policy"].tolist()
        ['leach', 'leach', 'direct', 'direct']
    """
    task = load_task(env_id)
    config, chosen = evaluation_config(task, options), read_seeds(seeds)
    specs = read_policies(policies)
    for one in specs:  # so that a mistake shows before any time is spent
        one.configure(task.id, config)
    configured = [(one, one.configure_and_tune(task.id, config)) for one in specs]
    task, labels, parts = task.under(config), [one.label for one in specs], []
    for k, (one, own) in enumerate(configured):
        part = pd.concat(
            _play(task, one, own, group, traces) for group in batches(chosen, own, one.batched)
        )
        if len(set(labels)) < len(labels):
            part.insert(2, "run", labels[:k].count(one.label))
        parts.append(part)
    table = pd.concat(parts, ignore_index=True)
    ran_under = {one.label: as_text(config.overruled_by(own)) for one, own in configured}
    if any(ran_under.values()):
        table.insert(2, "ran_under", table["policy"].map(ran_under))
    tracks = {one.label: task.track_of(own) for one, own in configured}
    if task.tracks and set(tracks.values()) != {next(iter(task.tracks.meanings))}:
        table.insert(2, task.tracks.option, table["policy"].map(tracks))
    return table


def _play(
    task: Task, one: PolicySpec, config: Any, seeds: Sequence[int], traces: bool
) -> pd.DataFrame:
    tracer = Tracer(True) if traces else None
    episodes = play(task.id, config, one.build, seeds, tracer)
    if not tracer:
        return pd.DataFrame([episode_row(task, one.label, episode) for episode in episodes])
    names = traced_names(task, True)
    return pd.concat(
        pd.DataFrame(rows, columns=names).assign(policy=one.label, seed=seed)
        for seed, rows in zip(seeds, tracer.traces(), strict=True)
    ).astype({"step": int})[["policy", "seed", *names]]


def evaluation_config(task: Task, options: Mapping[str, Any]) -> Any:
    if options.get("render_mode"):
        raise InputError("Evaluating draws nothing, so leave out render_mode. Use wsn-gym watch.")
    config = task.config.from_options({**task.evaluation_options, **options})
    task.under(config)  # it refuses metrics' names that are taken or unknown
    return config


def episode_row(task: Task, label: str, episode: Episode) -> dict[str, Any]:
    metrics = {name: episode.metrics.get(name, float("nan")) for name in task.metric_meanings}
    return {"policy": label, "seed": episode.seed, **metrics, "decision_us": episode.decision_us}


def read_seeds(seeds: int | Iterable[int]) -> Sequence[int]:
    if isinstance(seeds, Integral) or not isinstance(seeds, Iterable):
        count = whole_number("seeds", seeds, 1)
        return range(FIRST_LEADERBOARD_SEED, FIRST_LEADERBOARD_SEED + count)
    chosen = [whole_number("A seed", seed, 0) for seed in seeds]
    if not chosen or len(set(chosen)) < len(chosen):
        raise InputError("seeds must list at least one seed, and none twice.")
    return chosen


def read_policies(policies: Any) -> list[PolicySpec]:
    if isinstance(policies, Mapping):
        listed = {k: v if isinstance(v, list | tuple) else [v] for k, v in policies.items()}
        specs = [PolicySpec.of(run, str(label)) for label, runs in listed.items() for run in runs]
        labels = [str(label) for label in listed]
    else:
        several = isinstance(policies, Iterable) and not isinstance(policies, str)
        specs = [PolicySpec.of(spec) for spec in (policies if several else [policies])]
        labels = [policy_spec.label for policy_spec in specs]
    if not specs:
        raise InputError("There is no policy to evaluate.")
    label, count = Counter(labels).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two policies go by {label!r}. Give each its own label.")
    return specs
