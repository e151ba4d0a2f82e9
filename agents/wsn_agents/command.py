"""`wsn-gym train`."""

import os
from concurrent.futures import as_completed
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from wsn_gym.cli.options import Env, Jobs, Scheduler, Sets, late_progress, progress_bar


def train(
    env: Env,
    out: Annotated[Path, Option(help="The run's folder, which is then a valid --policy.")],
    algo: Annotated[
        str, Option(help="ppo, a2c, sac, dqn, maskable-ppo, ippo, mappo, dbn...")
    ] = "ppo",
    sets: Sets = None,
    hp: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="A hyperparameter, such as steps=1e5 or model.gamma=0.9."),
    ] = None,
    hp_file: Annotated[Path | None, Option(help="A TOML file of hyperparameters.")] = None,
    seed: Annotated[int, Option(min=0, help="The training seed, or the first of several.")] = 0,
    seeds: Annotated[int, Option(min=1, help="How many runs. Several go in OUT/seed-N.")] = 1,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Train an agent. The same command goes on after an interruption."""
    from wsn_gym.study.workers import in_folder, one_thread_each, open_executor

    one_thread_each()  # these networks are too small to gain from more
    from wsn_agents import training
    from wsn_agents.recipe import make_recipe
    from wsn_agents.runs import RunFolder

    runs = {
        out / f"seed-{n}" if seeds > 1 else out: make_recipe(
            env, algo, n, sets or [], hp or [], hp_file
        )
        for n in range(seed, seed + seeds)
    }
    for folder, recipe in runs.items():
        RunFolder(folder, recipe).check()
    best: dict[Path, Any] = {}
    if seeds == 1 and not scheduler:
        with late_progress() as report:
            best[out] = training.train(runs[out], out, report)
    else:
        with open_executor(jobs, scheduler) as executor, progress_bar() as bar:
            futures = {
                executor.submit(in_folder, os.getcwd(), training.train, recipe, folder): folder
                for folder, recipe in runs.items()
            }
            for future in bar.track(as_completed(futures), len(futures), description="Runs"):
                best[futures[future]] = future.result()
    for folder in runs:
        score, steps = best[folder]["validation_score"], best[folder]["steps"]
        print(f"{folder}: validation score {score:.4g} after {steps:,} steps")
