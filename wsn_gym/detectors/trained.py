"""A trained detector, and its folder: JSON, with safetensors or skops. Never a pickle."""

import copy
import json
import multiprocessing
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

from wsn_gym.detectors.catalogue import DESCRIPTION
from wsn_gym.detectors.interface import StoredDetector
from wsn_gym.detectors.learners.networks import NETWORKS, build_network
from wsn_gym.detectors.learners.scaling import Scaler
from wsn_gym.detectors.learners.threads import inference
from wsn_gym.inputs.errors import InputError
from wsn_gym.inputs.storage import check_version, reading
from wsn_gym.jit.rows import Array

FORMAT_VERSION = 2  # version 1 has no stride
_WEIGHTS, _ESTIMATOR, _ROWS = "weights.safetensors", "estimator.skops", "rows.safetensors"
_CHUNK = 2048


def pick_device(name: str) -> torch.device:
    if multiprocessing.parent_process() and multiprocessing.get_start_method() == "fork":
        # Neither CUDA nor OpenMP's threads survive a fork: the one fails and the other hangs.
        torch.set_num_threads(1)
        name = "cpu" if name == "auto" else name
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The device {name!r} cannot be used: {error}") from None


@dataclass
class TrainedDetector(StoredDetector):
    """A classifier gives probabilities. A forecaster learns the fall in its `target` input."""

    name: str
    model: str
    size: str
    inputs: list[str]
    window: int
    outputs: list[str]
    scaler: Scaler
    categories: dict[str, list[str]] = field(default_factory=dict)  # a text input's values, by code
    target: str = ""
    target_unit: float = 1.0
    notes: dict[str, Any] = field(default_factory=dict)  # how it was made
    normal: str = ""  # the harmless class, if the user named it
    stride: int = 1

    def __post_init__(self) -> None:
        self.scaler = Scaler(*self.scaler)
        self.fitted: Any = None
        self._folder: Path | None = None
        if self.model in NETWORKS:
            with torch.random.fork_rng([]):  # leave the caller's random numbers as they were
                torch.default_generator.manual_seed(self.notes.get("seed", 0))
                self.fitted = build_network(
                    self.model, self.size, len(self.inputs), self.window, len(self.outputs)
                )

    @cached_property
    def seen_rows(self) -> Any:
        """Its data's rows, as a `SeenRows`. Only scoring needs them."""
        from wsn_gym.detectors.splits import SeenRows  # it loads pandas

        listed = self.notes.get("lists_rows")
        return SeenRows.load(self._folder / _ROWS) if self._folder and listed else None

    def predict(self, windows: Array) -> Array:
        flat = windows.reshape(-1, self.window, len(self.inputs))
        parts = [
            self._predict(self.scaler.apply(flat[k : k + _CHUNK]))
            for k in range(0, len(flat), _CHUNK)
        ]
        found = np.concatenate(parts)
        if self.target:
            fall = self.target_unit * found.astype(float).clip(0)
            found = flat[:, -1, [self.inputs.index(self.target)]] - fall
        return found.reshape(*windows.shape[:-2], -1)

    def _predict(self, scaled: Array) -> Array:
        if self.model not in NETWORKS:
            rows = scaled.reshape(len(scaled), -1)
            if self.target:
                return self.fitted.predict(rows)[:, None]
            chances = np.zeros((len(rows), len(self.outputs)))
            chances[:, self.fitted.classes_] = self.fitted.predict_proba(rows)
            return chances
        with inference(len(scaled)):
            raw = self._in_use(torch.from_numpy(scaled).to(self.device, self._precision))
            return (raw if self.target else raw.softmax(-1)).float().cpu().numpy()

    def place(self, device: str) -> TrainedDetector:
        self.device = pick_device(device)
        if self.model in NETWORKS:
            self._in_use, self._precision = self.fitted.to(self.device).eval(), torch.float32
            if self.device.type == "cuda":
                # cuDNN runs float32 as TF32, whose rounding would change with the batch's size.
                self._in_use, self._precision = copy.deepcopy(self.fitted).double(), torch.float64
        return self

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        if self.model in NETWORKS:
            save_file(
                {k: v.cpu().contiguous() for k, v in self.fitted.state_dict().items()},
                folder / _WEIGHTS,
            )
        else:
            from wsn_gym.detectors.learners.estimator_file import save_estimator

            save_estimator(self.fitted, folder / _ESTIMATOR)
        if self.notes.get("lists_rows"):
            self.seen_rows.save(folder / _ROWS)
        description = {"format_version": FORMAT_VERSION, **asdict(self)}
        (folder / DESCRIPTION).write_text(json.dumps(description, indent=1) + "\n", "utf-8")

    @classmethod
    def load(cls, folder: Path) -> TrainedDetector:
        with reading(path := folder / DESCRIPTION):
            description = json.loads(path.read_bytes())
            check_version(path, description.pop("format_version"), FORMAT_VERSION)
            detector = cls(**description)
        detector._folder = folder
        if detector.model in NETWORKS:
            with reading(folder / _WEIGHTS):
                detector.fitted.load_state_dict(load_file(folder / _WEIGHTS))
        else:
            from wsn_gym.detectors.learners.estimator_file import load_estimator

            with reading(folder / _ESTIMATOR):
                detector.fitted = load_estimator(folder / _ESTIMATOR)
        return detector.place("auto")
