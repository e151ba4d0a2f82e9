"""The text forms of policies and options: `[LABEL=]SPEC[,key=value...]` and `key=value`."""

import ast
import hashlib
import importlib
import importlib.util
import os
import re
import sys
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any

from wsn_gym.inputs.errors import InputError, unknown

NEXT_PARAMETER = re.compile(
    r""",\s*(?=[A-Za-z_]\w*\s*=)(?=(?:[^'"]|'[^']*'|"[^"]*")*$)"""
)  # outside quotes
_REFERENCE = re.compile(r"(.+\.py|[A-Za-z_][\w.]*):([A-Za-z_]\w*)")
_BARE_LIST = re.compile(r"\[([^][]+)\]|([\w-]+(?:,[\w-]+)+)")
_WORDS = {"true": True, "false": False}


def split_policy(text: str) -> tuple[str | None, str, dict[str, Any]]:
    """The label, if there is one, the spec and the parameters."""
    head, *params = NEXT_PARAMETER.split(text)
    label, _, spec = ("", "", head) if os.path.exists(head) else head.rpartition("=")
    if len(parsed := parse_assignments(params)) < len(params):
        raise InputError(f"{text!r} gives a parameter twice.")
    return label or None, spec.strip(), parsed


def key_of(assignment: str) -> str:
    return assignment.partition("=")[0].strip()


def in_force(texts: Iterable[str]) -> tuple[str, ...]:
    """Of several `key=value` texts with one key, the last."""
    return tuple({key_of(text): text for text in texts}.values())


def parse_assignments(texts: Iterable[str]) -> dict[str, Any]:
    """Read `key=value` texts, as `--set` does.

    Args:
        texts: The texts. A value is a Python literal, `file.py:name`, or else plain text.

    Returns:
        The values by key.

    Example:
        >>> parse_assignments(["n_nodes=20", "layout=grid"])
        {'n_nodes': 20, 'layout': 'grid'}
    """
    parsed = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"Expected key=value, not {text!r}.")
        parsed[key.strip()] = parse_value(value.strip())
    return parsed


def as_text(values: Mapping[str, Any]) -> str:
    """Options or parameters as a table shows them."""
    shown = {name: [*value] if isinstance(value, dict) else value for name, value in values.items()}
    return ", ".join(f"{name}={value}" for name, value in shown.items())


def references(texts: Iterable[str]) -> list[str]:
    """The names that these texts take from users' files and modules."""
    return [name for text in texts for name in re.findall(r"(?<=\w):([A-Za-z_]\w*)", text)]


def parse_value(text: str) -> Any:
    """A Python literal, the object that `file.py:name` names, or else the text itself."""
    if is_reference(text):
        return load_reference(text)
    try:
        return _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError:
        if listed := _BARE_LIST.fullmatch(text):  # [blackhole,rank]: a shell eats the quotes
            return [parse_value(item.strip()) for item in (listed[1] or listed[2]).split(",")]
        return text


def is_reference(text: str) -> bool:
    return bool(_REFERENCE.fullmatch(text))


def load_reference(text: str) -> Any:
    """The object behind `file.py:name` or `module:name`."""
    where, _, name = text.rpartition(":")
    module = _load_file(Path(where)) if where.endswith(".py") else load_module(where)
    if not hasattr(module, name):
        raise unknown(f"name in {where},", name, [n for n in vars(module) if n[0] != "_"])
    return getattr(module, name)


def load_module(name: str) -> ModuleType:
    if (
        not find_spec(name.partition(".")[0]) and os.getcwd() not in sys.path
    ):  # as `python -m` would
        sys.path.append(os.getcwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise InputError(f"Cannot import {name}: {error}.") from None


def _load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    path = path.resolve()
    name = f"{path.stem}_{hashlib.sha256(bytes(path) + path.read_bytes()).hexdigest()[:12]}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec
        if str(path.parent) not in sys.path:  # the file may import its neighbours
            sys.path.append(str(path.parent))
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # Not through the loader, whose bytecode cache misses an edit within the same second.
            exec(compile(path.read_bytes(), path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]
