"""What a label means. Nothing is ever guessed from its position or its code."""

from collections.abc import Iterable
from typing import Any

from wsn_gym.inputs.errors import InputError

_HARMLESS = ("normal", "benign")
HOW_TO_NAME = "Name it with --normal LABEL."


def label_text(labels: Any) -> Any:
    """A Series in which `Normal`, ` normal.` and `normal` are one class, as are 1 and 1.0."""
    texts = labels.astype("string").str.normalize("NFKC").str.strip().str.lower()
    return texts.str.replace(r"(?<=\d)\.0$|\.$", "", regex=True)


def harmless(classes: Iterable[str], named: str = "") -> list[str]:
    """The class that the user `named`, and any that is spelt `normal` or `benign`."""
    return [name for name in classes if name.lower() in (named.lower(), *_HARMLESS)]


def attack_outputs(detector: Any) -> list[str]:
    """The outputs of a detector that add up to the chance of an attack.

    Args:
        detector: What `load_detector` returns.

    Returns:
        All outputs but the harmless class, or the single output of a detector that has one.

    Raises:
        InputError: If it is not clear which class is harmless.

    Example:
        >>> attack_outputs(wsn_gym.load_detector("leach-ids"))
        ['blackhole', 'flooding', 'grayhole', 'scheduling']
    """
    outputs = list(detector.outputs)
    normal = harmless(outputs, str(getattr(detector, "normal", "")))
    if normal == outputs:
        raise InputError(
            f"The detector {detector.name!r} has no output but {normal[0]!r}. A single output "
            "must be the chance that a node is not normal."
        )
    forecasts = bool(getattr(detector, "target", None))
    if not normal and (len(outputs) > 1 or forecasts):
        raise InputError(
            f"It is not known which output of the detector {detector.name!r} is harmless: "
            f"{', '.join(outputs)}. Train it with --normal LABEL, or give your own detector the "
            "attribute `normal`."
        )
    return [name for name in outputs if name not in normal]
