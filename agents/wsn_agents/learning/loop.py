"""The loop that every algorithm shares: learn a stretch, validate, keep the best, checkpoint."""

import time
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple, Protocol

import torch
from torch.utils.tensorboard import SummaryWriter

import wsn_gym
from wsn_agents.learning.recipe import Recipe
from wsn_agents.learning.runs import RunFolder
from wsn_gym.storage import check_version, reading, replacing
from wsn_gym.tasks import load_task

FIRST_VALIDATION_SEED = 900_000  # above every training seed, below the leaderboard's
Advance = Callable[[int], None]


class Stage(NamedTuple):
    name: str
    steps: int  # in all
    learn: Callable[[int, Advance], None]  # that many more steps, reporting progress


class Learner(Protocol):
    """An algorithm. Its module has a `Learner(recipe, log_folder)`."""

    policy: Any  # a torch module with the `observation_space` it was trained on
    policy_kwargs: dict[str, Any]
    policy_spec: Any  # it, as `evaluate` takes it

    def stages(self) -> list[Stage]: ...
    def snapshot(self) -> dict[str, Any]: ...
    def restore(self, snapshot: dict[str, Any]) -> None: ...


def train(
    recipe: Recipe, folder: Path, report: Callable[[int, int, str], None] | None = None
) -> Any:
    """Run a recipe, or go on with it, and return the best point of its curve.

    `report` is told the steps done, the steps in all, and what is happening.
    """
    run = RunFolder(folder, recipe)
    run.check()
    if run.finished:
        return run.best
    torch.manual_seed(recipe.seed)
    learner = import_module(f"wsn_agents.{recipe.hyper['learner']}").Learner(
        recipe, folder / "tensorboard"
    )
    with run, SummaryWriter(folder / "tensorboard") as log:
        checkpoint, done = folder / "checkpoint.pt", 0
        if checkpoint.exists():
            with reading(checkpoint):
                saved = torch.load(checkpoint, weights_only=True, map_location="cpu")
                check_version(checkpoint, saved["format_version"], 1)
                learner.restore(saved["learner"])
                done = saved["steps"]
        stages = learner.stages()
        total, began = sum(stage.steps for stage in stages), time.time()
        earlier_s = run.curve[-1]["seconds"] if run.curve else 0

        def validate(stage: str) -> None:
            point = {"stage": stage, "steps": done, "validation_score": _validate(recipe, learner)}
            point["seconds"] = round(earlier_s + time.time() - began, 1)
            run.note(point, learner.policy, learner.policy_kwargs)
            log.add_scalar("validation/score", point["validation_score"], done)

        def advance(steps: int) -> None:
            if report:
                best = run.best["validation_score"] if run.best else 0
                report(min(done + steps, total), total, f"{stage.name}, best {best:.4g}")

        if not run.curve:
            validate(stages[0].name)
        for stage, end in _stretches(stages, recipe.hyper["validations"], done):
            stage.learn(end - done, advance)
            done = end
            validate(stage.name)
            saved = {"format_version": 1, "steps": done, "learner": learner.snapshot()}
            with replacing(checkpoint) as partial:
                torch.save(saved, partial)
        run.finish()
    return run.best


def _stretches(stages: list[Stage], count: int, done: int) -> Iterator[tuple[Stage, int]]:
    """Each stretch still to do, and the step at which it ends."""
    start = 0
    for stage in stages:
        for end in sorted({start + stage.steps * (k + 1) // count for k in range(count)}):
            if end > max(done, start):
                yield stage, end
        start += stage.steps


def _validate(recipe: Recipe, learner: Learner) -> float:
    seeds = range(FIRST_VALIDATION_SEED, FIRST_VALIDATION_SEED + recipe.hyper["validation_seeds"])
    config = recipe.config()
    metric, quickest = load_task(recipe.env_id).under(config).tuning_goals[0]
    options = recipe.options() | {name: value for name, value in quickest.items() if name == "end"}
    table = wsn_gym.evaluate(recipe.env_id, {"": learner.policy_spec}, seeds, **options)
    merit = fmean(config.merit(episode, metric) for episode in table.to_dict("records"))
    return -merit if config.lower_is_better else merit
