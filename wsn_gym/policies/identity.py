"""What a user's policy holds: its code, its constants and the weights that it names."""

import functools
import hashlib
import sys
from contextlib import suppress
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from wsn_gym.jit.contents import Contents, is_installed

_WEIGHTS = ("policy.json", "detector.json", "*.safetensors", "*.skops")


class UserContents(Contents):
    """Our own packages count as libraries."""

    def is_library(self, module_name: str) -> bool:
        return is_installed(module_name) or _is_ours(module_name)


def contents_digest(*values: Any) -> str:
    """A digest that changes with the code, constants, closures and attributes of some values.

    Args:
        *values: Functions, classes, objects or plain data.

    Returns:
        A short text, which is the same in every process.

    Example:
        >>> contents_digest(lambda x: x + 1) == contents_digest(lambda x: x + 2)
        False
    """
    return UserContents(*values).digest()


@functools.cache
def package_roots() -> list[Path]:
    """The folders of the packages that this distribution installs."""
    points = entry_points(group="wsn_gym.policies")
    ours = {p.module.partition(".")[0] for p in points if p.dist and p.dist.name == "wsn-gym"}
    specs = map(find_spec, sorted({"wsn_gym", *ours}))
    return [Path(str(spec.origin)).parent for spec in specs if spec]


@functools.cache
def _is_ours(module_name: str) -> bool:
    file = getattr(sys.modules.get(module_name), "__file__", None)
    return bool(file and any(map(Path(file).is_relative_to, package_roots())))


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def weight_digests(value: Any) -> dict[str, str]:
    """SHA-256 of the file, or of the stored model's files, that a parameter names."""
    with suppress(OSError, ValueError):  # most text is no path
        if isinstance(value, str | Path) and value and (path := Path(value)).exists():
            found = [path] if path.is_file() else sorted(f for g in _WEIGHTS for f in path.glob(g))
            return {file.name: file_digest(file) for file in found}
    return {}
