"""What the environments ask of a detector."""

from typing import Protocol

from wsn_gym.jit.rows import Array


class Detector(Protocol):
    name: str
    inputs: tuple[str, ...]
    window: int
    outputs: tuple[str, ...]

    def predict(self, windows: Array) -> Array:
        """(n_envs, N, window, inputs) in physical units, oldest first, to (n_envs, N, outputs)."""


class StoredDetector:
    """A detector that we trained. It treats each node apart, and its columns lie in [0, 1]."""

    stride: int  # it runs in every so many steps, and its columns stand in between
