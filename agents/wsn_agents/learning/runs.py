"""A training run's folder: its record, checkpoint, curve and best policy."""

import json
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pandas as pd

import wsn_gym
from wsn_agents.folder import write_folder
from wsn_agents.learning.recipe import Recipe
from wsn_gym import InputError
from wsn_gym.storage import check_version, contents_digest, locked, reading, replacing, staged
from wsn_gym.tasks import load_task

FORMAT_VERSION = 1


def _deciding(recipe: dict[str, Any]) -> dict[str, Any]:
    """What decides a run. The action modes that it could have used do not."""
    return recipe | {"hyper": recipe["hyper"] | {"action_modes": None}, "changes": None}


class RunFolder:
    """Open it with `with`. It refuses a folder that holds anything but this same run."""

    def __init__(self, path: Path, recipe: Recipe) -> None:
        self.path, self.recipe = path, recipe
        self._record = path / "run.json"
        self._identity = json.loads(
            json.dumps({k: v for k, v in recipe._asdict().items() if k != "given"})
        )
        self._objects = contents_digest(recipe.objects())
        self.curve: list[dict[str, Any]] = []
        self.finished = False
        self._config = recipe.config()
        self._choose = min if self._config.lower_is_better else max

    def check(self) -> None:
        if self._record.exists():
            with reading(self._record):
                record = json.loads(self._record.read_bytes())
                check_version(self._record, record["format_version"], FORMAT_VERSION)
                recipe, curve, finished = record["recipe"], record["curve"], record["finished"]
                stored = _deciding(recipe)
                differing = [k for k, v in _deciding(self._identity).items() if stored[k] != v]
                if record.get("objects", self._objects) != self._objects:  # 0.1.1 has no such entry
                    differing.append("the code or the contents of your own objects")
            if differing:
                raise InputError(
                    f"{self.path} holds another run (it differs in {', '.join(differing)}). "
                    "Use another --out."
                )
            self.curve, self.finished = curve, finished
        elif self.path.exists() and any(p.name[0] != "." for p in self.path.iterdir()):
            raise InputError(f"{self.path} is not empty, and is not this run's. Use another --out.")

    def __enter__(self) -> RunFolder:
        self.check()
        with ExitStack() as stack:
            stack.enter_context(locked(self.path))
            self.check()
            self._write_record()
            self._lock = stack.pop_all()
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.close()

    @property
    def best(self) -> dict[str, Any] | None:
        """The score cannot judge a reward of the user's own, so then the latest point is kept."""
        if callable(self._config.reward) and not self._config.was_given("rank_by"):
            return self.curve[-1] if self.curve else None
        return self._choose(self.curve, key=lambda point: point["validation_score"], default=None)

    def note(self, point: dict[str, Any], policy: Any, kwargs: dict[str, Any]) -> None:
        """Add a point to the curve, and keep the policy if it is the best so far."""
        self.curve.append(point)
        if self.best is point:
            notes = {"command": self._command(), "recipe": self._identity, "chosen_at": point}
            write_folder(self.path, policy, kwargs, notes)
        self._write_record()

    def finish(self) -> None:
        self.finished = True
        title = f"{self.recipe.algo} on {self.recipe.env_id}, validation seeds"
        name = self._config.rank_by
        meaning = load_task(self.recipe.env_id).under(self._config).metric_meanings[name]
        meaning = meaning if name == "score" else f"{name}: {meaning}"
        with staged(self.path) as stage:
            wsn_gym.write_curve(
                pd.DataFrame(self.curve), stage, title, meaning, self._config.lower_is_better
            )
        self._write_record()

    def _command(self) -> str:
        recipe = self.recipe
        words = [
            "wsn-gym",
            "train",
            recipe.env_id,
            "--algo",
            recipe.algo,
            "--seed",
            str(recipe.seed),
        ]
        words += [word for text in recipe.sets for word in ("--set", text)]
        words += [word for text in recipe.changes for word in ("--hp", text)]
        return shlex.join([*words, "--out", "DIR"])

    def _write_record(self) -> None:
        record = {
            "format_version": FORMAT_VERSION,
            "version": wsn_gym.__version__,
            "recipe": self._identity,
            "objects": self._objects,
            "finished": self.finished,
            "curve": self.curve,
        }
        with replacing(self._record) as partial:
            partial.write_text(json.dumps(record, indent=1))
