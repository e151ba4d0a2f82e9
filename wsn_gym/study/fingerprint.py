"""Digests that change whenever a result could."""

import ast
import functools
import hashlib
import inspect
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import joblib

from wsn_gym.policies.registry import Entrant

_PACKAGES = ("wsn_gym", "wsn_baselines", "wsn_agents")
_PRESENTATION = {"cli", "reports", "rendering", "__pycache__"}
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
_WEIGHTS = ("policy.json", "detector.json", "*.safetensors", "*.skops")


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def file_digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def _roots() -> list[Path]:
    return [Path(str(spec.origin)).parent for spec in map(find_spec, _PACKAGES) if spec]


@functools.cache
def package_digest() -> str:
    """Of our own code and shipped weights."""
    files = [
        path
        for root in _roots()
        for path in sorted(root.rglob("*.*"))
        if path.is_file() and not _PRESENTATION.intersection(path.relative_to(root).parts)
    ]
    return digest(*map(file_digest, files))


def config_digest(config: Any) -> str:
    hooks = [_describe(value) for value in (*config.features.values(), *config.detectors)]
    return digest(package_digest(), config.identity(), getattr(config, "end", None), hooks)


def policy_digest(entrant: Entrant) -> str:
    params = {name: _describe(value) for name, value in sorted(entrant.params.items())}
    # A defence's base is itself a policy, named in text.
    base = policy_digest(Entrant.of(base)) if (base := entrant.params.get("base")) else None
    source = entrant.source if isinstance(entrant.source, type) else type(entrant.source)
    return digest(_describe(source), params, base)


def weight_digests(value: Any) -> dict[str, str]:
    """SHA-256 of the file, or of the stored model's files, that a parameter names."""
    with suppress(OSError, ValueError):  # most text is no path
        if isinstance(value, str | Path) and value and (path := Path(value)).exists():
            found = [path] if path.is_file() else sorted(f for g in _WEIGHTS for f in path.glob(g))
            return {file.name: file_digest(file) for file in found}
    return {}


def _describe(value: Any) -> Any:
    """Code stands for its name and sources, and a path for what it holds."""
    if isinstance(value, str | int | float | tuple | list | dict | None):
        return repr(value), weight_digests(value)
    code = value if inspect.isclass(value) or inspect.isfunction(value) else type(value)
    files = set()
    for part in getattr(code, "__mro__", [code]):
        with suppress(TypeError, OSError):  # built in
            files.add(Path(inspect.getfile(part)))
    # What an object has learned lies outside its source, and shows in its pickle.
    state = "" if code is value else joblib.hash(getattr(value, "__dict__", None))
    return code.__qualname__, sorted(map(file_digest, _with_local_imports(files))), state


def _with_local_imports(files: Iterable[Path]) -> set[Path]:
    """The files, and the user's own modules that they import, however indirectly."""
    found, waiting = set(), list(files)
    while waiting:
        path = waiting.pop()
        if path in found or not path.is_file() or any(map(path.is_relative_to, _roots())):
            continue
        found.add(path)
        if path.suffix == ".py" and not any(map(path.is_relative_to, _INSTALLED)):
            waiting += _imported_by(path)
    return found


def _imported_by(path: Path) -> list[Path]:
    files = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        names = [alias.name for alias in getattr(node, "names", []) if isinstance(alias, ast.alias)]
        if isinstance(node, ast.ImportFrom):
            module = node.module or ""
            names = [module, *(f"{module}.{name}".lstrip(".") for name in names)]
        for name in filter(None, names):
            for folder in path.parents[: 1 + max(getattr(node, "level", 0) - 1, 1)], [Path.cwd()]:
                stems = [root.joinpath(*name.split(".")) for root in folder]
                files += [file for s in stems for file in (s.with_suffix(".py"), s / "__init__.py")]
    return files
