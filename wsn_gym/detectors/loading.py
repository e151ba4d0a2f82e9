"""From what a user names to a detector."""

import functools
import os
from pathlib import Path
from typing import Any

from wsn_gym.detectors.catalogue import DESCRIPTION, KINDS, WEIGHTS_FOLDER
from wsn_gym.detectors.interface import Detector
from wsn_gym.inputs.errors import InputError, unknown

_MAX_WINDOW = 1000


def load_detector(spec: Any) -> Detector:
    """Load a detector, or check one of your own.

    Args:
        spec: A shipped detector's name, a trained one's folder, or your own object or class.

    Returns:
        An object with `name`, `inputs`, `window`, `outputs` and `predict`.

    Example:
        >>> load_detector("loss").window
        10
    """
    if isinstance(spec, str | os.PathLike):
        path = (WEIGHTS_FOLDER / spec if spec in KINDS else Path(spec)).resolve() / DESCRIPTION
        if not path.is_file():
            if Path(spec).exists() or os.sep in str(spec):
                raise InputError(f"{spec} is not a detector's folder: it has no {DESCRIPTION}.")
            raise unknown("detector", spec, KINDS)
        return _load_folder(path.parent, path.stat().st_mtime_ns, os.getpid())
    spec = spec() if isinstance(spec, type) else spec
    if absent := [
        a for a in ("name", "inputs", "window", "outputs", "predict") if not hasattr(spec, a)
    ]:
        raise InputError(f"{spec!r:.60} is not a detector: it lacks {', '.join(absent)}.")
    if (
        spec.window not in range(1, _MAX_WINDOW + 1)
        or isinstance(spec.inputs, str)
        or isinstance(spec.outputs, str)
    ):
        raise InputError(
            f"The detector {spec.name!r} needs a window from 1 to {_MAX_WINDOW}, "
            "and lists of names as its inputs and outputs."
        )
    return spec


@functools.lru_cache(maxsize=16)
def _load_folder(folder: Path, modified_ns: int, process_id: int) -> Any:
    from wsn_gym.detectors.trained import TrainedDetector

    return TrainedDetector.load(folder)
