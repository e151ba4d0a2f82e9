"""The errors that users see."""

from collections.abc import Iterable
from difflib import get_close_matches

from gymnasium.error import ResetNeeded


class InputError(ValueError):
    """Something the user passed cannot be used. The message names the cause."""


class NotRunningError(ResetNeeded, RuntimeError):
    """`step` was called before `reset`, or after the episode ended."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    names = sorted(known)
    nearest = get_close_matches(str(name), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names) or 'none'}.")
