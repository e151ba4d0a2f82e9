"""Checks on what callers pass to a front end."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box, Discrete, MultiDiscrete, Space

from wsn_gym.core.actions import ActionMode
from wsn_gym.inputs.errors import InputError
from wsn_gym.jit.rows import Array

_FLOAT32 = np.dtype(np.float32)


def as_extremes(actions: Array) -> Array:
    """Booleans as the ends of a `Box`. Taken as 0, False would lead with a chance of one half."""
    return np.where(actions, np.float32(1), np.float32(-1)) if actions.dtype == bool else actions


def as_array(actions: Any) -> Array:
    try:
        return np.asarray(actions)
    except ValueError:
        raise InputError("The action has no regular shape: its rows differ.") from None


class ActionReader:
    """Turns actions into the flat float32 array that kernels read. They check no index."""

    def __init__(self, space: Space[Any], mode: ActionMode) -> None:
        self._mode = mode
        self._choices: Any = None
        if isinstance(space, Discrete | MultiDiscrete):
            self._choices = np.asarray(
                space.n if isinstance(space, Discrete) else space.nvec, np.uint64
            )
        self._is_box = isinstance(space, Box)

    def read(self, actions: Any, shape: tuple[int, ...]) -> Array:
        values = actions if type(actions) is np.ndarray else as_array(actions)
        if values.shape != shape:
            values = self._keep_sink_still(values, shape)
        if self._is_box and values.dtype is _FLOAT32:
            # The kernel clips, and looks for NaN.
            return values.ravel() if values.flags.writeable else values.flatten()
        if values.dtype.kind not in "fiub":
            raise InputError(f"The action must hold real numbers, not {values.dtype}.")
        if self._is_box:
            values = as_extremes(values)
            huge = np.isfinite(values) & (np.abs(values) > 1)  # would overflow float32
            values = np.where(huge, np.sign(values), values) if huge.any() else values
        else:
            self._check_choices(values)
        return values.astype(np.float32).ravel()

    def _keep_sink_still(self, values: Array, shape: tuple[int, ...]) -> Array:
        """The entries that steer the sink may be left out."""
        if self._mode.steers and values.dtype.kind in "fiub":
            short = (*shape[:-1], shape[-1] - self._mode.n_steering)
            if values.shape == short or (values.shape, 1) == (short[:-1], short[-1]):
                values = as_extremes(values) if self._is_box else values
                return self._mode.steered(values.reshape(short))
        raise InputError(f"The action has shape {values.shape}, but must have shape {shape}.")

    def _check_choices(self, values: Array) -> None:
        # As unsigned numbers, negative ones are huge: one comparison clears the usual case.
        if values.dtype.kind != "f" and not np.count_nonzero(
            values.astype(np.uint64) >= self._choices
        ):
            return
        valid = (values >= 0) & (values < self._choices)
        if values.dtype.kind == "f":
            valid &= values == np.floor(values)
        if not valid.all():
            at = int(np.argmin(valid))
            entry = at % np.size(self._choices)
            name = self._mode.describe(entry, np.size(self._choices))
            raise InputError(
                f"The action's {name} is {values.flat[at]}, out of range: "
                f"it must be a whole number from 0 to {np.ravel(self._choices)[entry] - 1}."
            )
