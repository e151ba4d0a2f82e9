"""Digests that change whenever a result could."""

import ast
import functools
import hashlib
import inspect
import platform
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from wsn_gym.envs.registry import load_task
from wsn_gym.policies.identity import UserContents, file_digest, package_roots, weight_digests
from wsn_gym.policies.registry import PolicySpec

_PRESENTATION = {"cli", "reports", "rendering", "__pycache__"}
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
_LIBRARIES = ("numpy", "numba", "scipy", "gymnasium", "torch", "stable-baselines3", "scikit-learn")


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


@functools.cache
def library_versions() -> dict[str, str]:
    """Of what may change the last bits of a result."""
    return {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}


@functools.cache
def package_digest() -> str:
    """Of our own code and shipped weights, and the libraries' versions."""
    files = [
        path
        for root in package_roots()
        for path in sorted(root.rglob("*.*"))
        if path.is_file() and not _PRESENTATION.intersection(path.relative_to(root).parts)
    ]
    return digest(library_versions(), *map(file_digest, files))


def config_digest(env_id: str, config: Any) -> str:
    task = load_task(env_id)
    code = task.config, task.play, task.metrics, *config.functions, *config.detectors
    end = getattr(config, "end", None)
    return digest(
        package_digest(), task.id, config.identity(), end, [*config.metrics], _sources(code)
    )


def policy_digest(policy_spec: PolicySpec) -> str:
    """Of its source files and its parameters. Every process finds the same."""
    params = {name: _sources(value) for name, value in sorted(policy_spec.params.items())}
    base = (
        policy_digest(PolicySpec.of(policy_spec.params["base"]))
        if policy_spec.wraps_policy
        else None
    )
    return digest(_sources(policy_spec.source), params, base)


def values_digest(policy_spec: PolicySpec, env_id: str, config: Any) -> str:
    """Of what the source does not show: closures, learned weights and computed globals."""
    task, params = load_task(env_id), dict(policy_spec.params)
    if policy_spec.wraps_policy:
        params["base"] = values_digest(PolicySpec.of(params["base"]), env_id, config)
    world = (
        task.begin,
        task.play,
        task.settle,
        task.observe,
        task.metrics,
        config.functions,
        config.detectors,
    )
    return UserContents(policy_spec.source, params, world).digest()


def _sources(value: Any) -> Any:
    """Code stands for its name and source files, and a path for what it holds."""
    if isinstance(value, str | int | float | None):
        return repr(value), weight_digests(value)
    if isinstance(value, tuple | list):
        return [*map(_sources, value)]
    code = value if inspect.isclass(value) or inspect.isfunction(value) else type(value)
    files = set()
    for part in getattr(code, "__mro__", [code]):
        with suppress(TypeError, OSError):  # built in
            files.add(Path(inspect.getfile(part)))
    return code.__qualname__, sorted(map(file_digest, _with_local_imports(files)))


def _with_local_imports(files: Iterable[Path]) -> set[Path]:
    """The files, and the user's own modules that they import, however indirectly."""
    found, waiting = set(), list(files)
    while waiting:
        path = waiting.pop()
        if path in found or not path.is_file() or any(map(path.is_relative_to, package_roots())):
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
