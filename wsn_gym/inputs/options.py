"""Options as users give them: arrays, paths, comma lists and scenario files."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.files import read_toml

SCENARIO_FORMAT_VERSION = 1


def read_options(
    options: Mapping[str, Any],
    scenarios: Collection[str],
    known: Collection[str],
    path_options: Mapping[str, Collection[str]],
) -> dict[str, Any]:
    """Plain values, with what a scenario file holds in place of its path.

    `path_options` are those that may name a file, each with the names that are not files.
    """
    given, default = {name: plain(value) for name, value in options.items()}, next(iter(scenarios))
    if names_file(given.setdefault("scenario", default), scenarios):
        given = overlay(_read_scenario(Path(given.pop("scenario")), default, path_options), given)
    if not isinstance(given["scenario"], str) or given["scenario"] not in scenarios:
        raise unknown("scenario", given["scenario"], scenarios)
    if "detectors" in given:
        given["detectors"] = listed(given["detectors"])
    if "frameskip" in given:
        raise _FrameskipError("Got an unexpected keyword argument 'frameskip'. It is no option.")
    for name in given.keys() - set(known):
        raise unknown("option", name, known)
    if "metrics" in given:
        given["metrics"] = _by_name(given["metrics"])
    if callable(ranked := given.get("rank_by")) and isinstance(given.get("metrics", {}), dict):
        given["rank_by"] = next(iter(own := _by_name(ranked)))
        given["metrics"] = given.get("metrics", {}) | own
    return given


class _FrameskipError(InputError, TypeError):
    """TorchRL offers every environment `frameskip`, and tries again without it on this error."""


def _by_name(functions: Any) -> Any:
    """A function, or a list of them, as a dict by their own names."""
    listed = [functions] if callable(functions) else functions
    if not (isinstance(listed, list) and all(map(callable, listed))):
        return functions
    names = [getattr(function, "__name__", type(function).__name__) for function in listed]
    if len(set(names)) < len(names) or "<lambda>" in names:
        raise InputError('Each metric needs a name of its own. Give them as metrics={"name": f}.')
    return dict(zip(names, listed, strict=True))


def load_files(given: dict[str, Any], layouts: Collection[str], most_nodes: int) -> None:
    """Put what the files of a layout and of sunlight hold in place of their paths."""
    if names_file(given.get("layout"), layouts):
        from wsn_gym.inputs.layout_file import read_layout  # it loads pandas

        given |= read_layout(Path(given["layout"]), most_nodes, given.get("sink"))
    if isinstance(given.get("harvest_trace"), str):
        from wsn_gym.inputs.sunlight_file import read_sunlight

        given["harvest_trace"] = read_sunlight(Path(given["harvest_trace"]))


def plain(value: Any) -> Any:
    """Arrays, tables, paths and NumPy numbers as Python's own types."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, list | tuple):
        return [item if type(item) is float else plain(item) for item in value]
    return value


def listed(value: Any) -> list[Any]:
    """One detector, several, or as typed on a command line, `a,b` or `[a,b]`."""
    if isinstance(value, str):
        return [
            name.strip()
            for name in value.strip("[]").split(",")
            if name.strip() not in ("", "none")
        ]
    if isinstance(value, list | tuple):
        return [*map(plain, value)]
    return [] if value is None else [plain(value)]


def names_file(value: Any, names: Any) -> bool:
    if not isinstance(value, str) or value in names:
        return False
    return bool(Path(value).suffix) or os.sep in value or Path(value).is_file()


def overlay(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """The two ways to give batteries displace each other."""
    batteries = {"initial_energy_j", "battery_tiers"}
    displaced = batteries if batteries & above.keys() else set()
    return {name: value for name, value in below.items() if name not in displaced} | dict(above)


def _read_scenario(
    path: Path, default: str, path_options: Mapping[str, Collection[str]]
) -> dict[str, Any]:
    options = {"scenario": default} | read_toml(path)
    if options.pop("format_version", SCENARIO_FORMAT_VERSION) != SCENARIO_FORMAT_VERSION:
        raise InputError(f"{path} has a format_version other than {SCENARIO_FORMAT_VERSION}.")

    def read(name: str, value: Any) -> Any:
        """A path keeps its letter case, and starts from the scenario's folder."""
        if isinstance(value, list):
            return [read(name, item) for item in value]
        if not isinstance(value, str):
            return value
        if name in path_options and value.lower() not in path_options[name]:
            beside = path.parent / Path(value).expanduser()
            if beside.exists() or names_file(value, ()):
                return str(beside)
        return value.lower()

    return {name: read(name, value) for name, value in options.items()}
