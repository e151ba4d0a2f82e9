"""`wsn-gym train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from wsn_gym.commands import (
    Env,
    Jobs,
    LowerIsBetter,
    RankBy,
    Scheduler,
    Sets,
    late_progress,
    one_thread_each,
    run_jobs,
    with_ranking,
)


def train(
    env: Env,
    out: Annotated[Path, Option(help="The run's folder, which is then a valid --policy.")],
    algo: Annotated[
        str, Option(help="grpo, es, ppo, a2c, sac, dqn, maskable-ppo, ippo, mappo, dbn...")
    ] = "ppo",
    network: Annotated[
        str | None, Option(metavar="FILE.py:CLASS", help="Your own network, for grpo and es.")
    ] = None,
    sets: Sets = None,
    hp: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A hyperparameter, such as steps=1e5 or model.gamma=0.9."),
    ] = None,
    hp_file: Annotated[Path | None, Option(help="A TOML file of hyperparameters.")] = None,
    seed: Annotated[int, Option(min=0, help="The training seed, or the first of several.")] = 0,
    seeds: Annotated[int, Option(min=1, help="How many runs. Several go in OUT/seed-N.")] = 1,
    rank_by: RankBy = None,
    lower_is_better: LowerIsBetter = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train an agent. The same command goes on after an interruption."""
    one_thread_each()  # these networks are too small to gain from more
    from wsn_agents.learning import loop
    from wsn_agents.learning.recipe import make_recipe
    from wsn_agents.learning.runs import RunFolder

    sets = with_ranking(sets, rank_by, lower_is_better) + [f"network={network}"] * bool(network)
    runs = {
        out / f"seed-{n}" if seeds > 1 else out: make_recipe(env, algo, n, sets, hp or [], hp_file)
        for n in range(seed, seed + seeds)
    }
    for folder, recipe in runs.items():
        RunFolder(folder, recipe).check()
    if seeds == 1 and not scheduler:
        with late_progress() as report:
            bests = [loop.train(runs[out], out, report)]
    else:
        calls = [(recipe, folder) for folder, recipe in runs.items()]
        bests = run_jobs(loop.train, calls, "Runs", jobs, scheduler)
    for folder, best in zip(runs, bests, strict=True):
        metric = runs[folder].config().rank_by
        score, steps = best["validation_score"], best["steps"]
        print(f"{folder}: validation {metric} {score:.4g} after {steps:,} steps")
