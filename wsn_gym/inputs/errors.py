"""The errors that users see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral
from typing import TYPE_CHECKING, Any

from gymnasium.error import ResetNeeded

if TYPE_CHECKING:
    from pydantic import ValidationError


class InputError(ValueError):
    """Something that the user passed cannot be used. Commands show it as one line.

    Args:
        message: A sentence that names the cause.

    Example:
        >>> try:
        ...     gym.make("WSNCluster-v0", n_nodes=0)
        ... except InputError as error:
        ...     print(str(error)[:20])
        Bad option n_nodes=0
    """


class NotRunningError(ResetNeeded, RuntimeError):
    """`step` was called before `reset`, or after the episode ended."""


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist. It suggests the nearest name that does.

    Args:
        kind: What was named, such as "policy".
        name: What the user wrote.
        known: The names that exist.

    Returns:
        An `InputError` to raise.

    Example:
        >>> print(unknown("mode", "tre", ["tree"]))
        Unknown mode 'tre'. Did you mean 'tree'? Choose from: tree.
    """
    names = sorted(known)
    nearest = get_close_matches(str(name), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{hint} Choose from: {', '.join(names) or 'none'}.")


def describe(error: ValidationError, kind: str) -> str:
    """Pydantic's report as one line. Of a union's branches, the one that got furthest speaks."""
    name = error.errors()[0]["loc"][0]
    problems = [problem for problem in error.errors() if problem["loc"][0] == name]
    problem = max(problems, key=lambda p: (len(p["loc"]), not p["type"].endswith("_type")))
    where = "".join(f"[{part}]" for part in problem["loc"] if isinstance(part, int))
    if problem["type"] == "missing":
        return f"The {kind} {name}{where} is missing."
    cause = problem["msg"].lower().removeprefix("value error, ")
    return f"Bad {kind} {name}{where}={problem['input']!r:.60}: {cause}."


def whole_number(name: str, value: Any, least: int) -> int:
    """Check a count that a user gave.

    Args:
        name: What the error calls it.
        value: The value to check.
        least: The least value allowed.

    Returns:
        The value as an `int`.

    Example:
        >>> whole_number("seeds", np.int64(3), 1)
        3
    """
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number, {least} or more, not {value!r}.")
    return int(value)


@contextmanager
def naming(source: object) -> Iterator[None]:
    """Put a file's name in front of any `InputError` about its content."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
