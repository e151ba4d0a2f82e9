"""Running policies on the same seeds."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from typing import Any

import pandas as pd

from wsn_gym.core.task import Task
from wsn_gym.envs.registry import load_task
from wsn_gym.episodes.play import FIRST_LEADERBOARD_SEED, Episode, batches, play
from wsn_gym.inputs.errors import InputError, whole_number
from wsn_gym.inputs.specs import as_text
from wsn_gym.policies.registry import Entrant


def evaluate(
    env_id: str, policies: Any, seeds: int | Iterable[int] = 30, **options: Any
) -> pd.DataFrame:
    """One row for each policy and seed: `policy`, `seed`, every metric, and `decision_us`.

    `policies` is a list of names, or a dict from label to a name, a `Policy` class or anything
    with `predict`. `seeds` is a list, or a count of the leaderboard's. A clustered network runs
    to its last death, and a death that never came is empty.
    """
    task = load_task(env_id)
    config, chosen = evaluation_config(task, options), read_seeds(seeds)
    configured = [(one, one.configure(task.id, config)) for one in read_entrants(policies)]
    rows = [
        episode_row(task, entrant.label, episode)
        for entrant, own in configured
        for group in batches(chosen, own, entrant.batched)
        for episode in play(task.id, own, entrant.build, group)
    ]
    table = pd.DataFrame(rows)
    ran_under = {one.label: as_text(config.overruled_by(own)) for one, own in configured}
    if any(ran_under.values()):
        table.insert(2, "ran_under", table["policy"].map(ran_under))
    return table


def evaluation_config(task: Task, options: Mapping[str, Any]) -> Any:
    if options.get("render_mode"):
        raise InputError("Evaluating draws nothing, so leave out render_mode. Use wsn-gym watch.")
    return task.config.from_options({**task.evaluation_options, **options})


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


def read_entrants(policies: Any) -> list[Entrant]:
    if isinstance(policies, Mapping):
        entrants = [Entrant.of(spec, str(label)) for label, spec in policies.items()]
    else:
        several = isinstance(policies, Iterable) and not isinstance(policies, str)
        entrants = [Entrant.of(spec) for spec in (policies if several else [policies])]
    if not entrants:
        raise InputError("There is no policy to evaluate.")
    label, count = Counter(entrant.label for entrant in entrants).most_common(1)[0]
    if count > 1:
        raise InputError(f"Two policies go by {label!r}. Give each its own label.")
    return entrants
