"""Running detectors on a batch: their windows of telemetry, and their columns."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from wsn_gym.core.features import LARGEST, Feature, decode_column
from wsn_gym.core.task import Task
from wsn_gym.detectors.interface import StoredDetector
from wsn_gym.detectors.loading import load_detector
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array
from wsn_gym.physics.network import Network


class Telemetry:
    """Named per-node values in physical units: built-in columns, and a task's few extras."""

    def __init__(
        self, task: Task, features: Sequence[Feature], names: Sequence[str], reader: str
    ) -> None:
        known = {feature.name: (k, feature) for k, feature in enumerate(features)}
        if absent := [name for name in names if name not in known and name not in task.telemetry]:
            raise InputError(f"{reader} reads {', '.join(absent)}, which {task.id} does not have.")
        self._extras = [(k, name) for k, name in enumerate(names) if name not in known]
        chosen = [known.get(name, known["alive"]) for name in names]
        self._columns = [k for k, _ in chosen]
        units = np.array([(f.scale, f.offset, f.saturates) for _, f in chosen], np.float32)
        self._scale, self._offset, self._saturates = units.reshape(-1, 3).T

    def read(self, task: Task, state: Network, rows: Array) -> Array:
        """(n_envs, N, names) from (n_envs, N, features) of the observation."""
        values = decode_column(rows[..., self._columns], self._scale, self._offset, self._saturates)
        for k, name in self._extras:
            values[..., k] = task.telemetry[name].read(state)
        return values


class Memory(NamedTuple):
    """It is replaced and never changed, so that a failed step can be undone."""

    windows: Array  # (n_envs, N, window, inputs)
    scored: Array  # each node's window when it was last scored
    columns: Array  # and the result


class Detection:
    """One detector. A window is cleared to zeros when its network starts an episode."""

    def __init__(
        self, task: Task, built_in: Sequence[Feature], spec: Any, shape: tuple[int, int]
    ) -> None:
        self._detector = detector = load_detector(spec)
        self._spec = spec
        self._ours, self._process_id = isinstance(detector, StoredDetector), os.getpid()
        self._stride = detector.stride if isinstance(detector, StoredDetector) else 1
        self._telemetry = Telemetry(
            task, built_in, detector.inputs, f"The detector {detector.name!r}"
        )
        blank = np.zeros((*shape, detector.window, len(detector.inputs)), np.float32)
        self.memory = Memory(blank, blank, np.zeros((*shape, len(detector.outputs)), np.float32))
        scales = {f.name: f.scale for f in built_in if f.name == "energy_j"}
        limits: dict[str, Any] = (
            {"low": 0.0, "high": 1.0} if self._ours else {"low": -LARGEST, "high": LARGEST}
        )
        self.features = [
            Feature(
                f"{detector.name}:{name}",
                f"predicted by {detector.name}",
                scales.get(name, 1.0),
                **limits,
            )
            for name in detector.outputs
        ]
        self._per_unit = np.array([1 / feature.scale for feature in self.features])

    def advance(self, task: Task, state: Network, rows: Array, moved: Array) -> Array:
        """The columns, (n_envs, N, outputs), of the networks that `moved`; 0 for the others."""
        steps, stride = state.records["step"], self._stride
        shown = state.alive & moved[:, None] if self._ours else moved  # ours treat nodes apart
        if (-steps % stride).min() < self._detector.window:  # else no scored window has this step
            self._remember(self._telemetry.read(task, state, rows), steps, moved)
            if (due := steps % stride == 0).any():
                self._score(shown & due[:, None] if self._ours else shown, steps)
        return self.memory.columns * shown.reshape(len(shown), -1, 1)

    def _remember(self, latest: Array, steps: Array, moved: Array) -> None:
        before = self.memory.windows
        windows = np.concatenate([before[:, :, 1:], latest[:, :, None]], axis=2)
        if not steps.all():
            windows[steps == 0, :, :-1] = 0.0
        if not moved.all():
            windows[~moved] = before[~moved]
        self.memory = self.memory._replace(windows=windows)

    def _score(self, chosen: Array, steps: Array) -> None:
        windows, scored, columns = self.memory
        if self._ours:
            chosen = chosen & ((windows != scored).any(axis=(2, 3)) | (steps == 0)[:, None])
        if chosen.any():
            scored, columns = scored.copy(), columns.copy()
            scored[chosen] = asked = windows[chosen]
            columns[chosen] = self._predict(asked)
            self.memory = Memory(windows, scored, columns)

    def _predict(self, windows: Array) -> Array:
        if self._ours and self._process_id != os.getpid():  # it may have to leave the GPU
            self._detector, self._process_id = load_detector(self._spec), os.getpid()
        found, name = np.asarray(self._detector.predict(windows), float), self._detector.name
        if found.shape != (wanted := (*windows.shape[:-2], len(self.features))):
            raise InputError(f"The detector {name!r} returned shape {found.shape}, not {wanted}.")
        if not (np.abs(found) <= LARGEST).all():
            raise InputError(f"The detector {name!r} returned NaN or an infinite value.")
        return (found * self._per_unit).clip(self.features[0].low, self.features[0].high)
