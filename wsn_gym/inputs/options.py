"""Options as users give them: arrays, paths, comma lists and scenario files."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from wsn_gym.inputs.errors import InputError, unknown
from wsn_gym.inputs.files import read_toml
from wsn_gym.inputs.layout_file import read_layout
from wsn_gym.physics.layouts import LAYOUT_NAMES

SCENARIO_FORMAT_VERSION = 1


def read_options(
    options: Mapping[str, Any], scenarios: Collection[str], known: Collection[str]
) -> dict[str, Any]:
    """Plain values, with what a scenario file or a layout file holds in place of its path."""
    given, default = {name: plain(value) for name, value in options.items()}, next(iter(scenarios))
    if _names_file(given.setdefault("scenario", default), scenarios):
        given = overlay(_read_scenario(Path(given.pop("scenario")), default), given)
    if not isinstance(given["scenario"], str) or given["scenario"] not in scenarios:
        raise unknown("scenario", given["scenario"], scenarios)
    if not isinstance(given.get("detectors", []), list):
        given["detectors"] = _listed(given["detectors"])
    for name in given.keys() - set(known):
        raise unknown("option", name, known)
    if _names_file(given.get("layout"), LAYOUT_NAMES):
        given["layout"] = read_layout(Path(given["layout"]))
    return given


def plain(value: Any) -> Any:
    """Arrays, tables, paths and NumPy numbers as Python's own types."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def _listed(value: Any) -> list[Any]:
    """One detector, or as typed on a command line, `a,b` or `[a,b]`."""
    if isinstance(value, str):
        return [
            name.strip()
            for name in value.strip("[]").split(",")
            if name.strip() not in ("", "none")
        ]
    return [] if value is None else [value]


def _names_file(value: Any, names: Any) -> bool:
    if not isinstance(value, str) or value in names:
        return False
    return bool(Path(value).suffix) or os.sep in value or Path(value).is_file()


def overlay(below: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    """The two ways to give batteries displace each other."""
    batteries = {"initial_energy_j", "battery_tiers"}
    displaced = batteries if batteries & above.keys() else set()
    return {name: value for name, value in below.items() if name not in displaced} | dict(above)


def _read_scenario(path: Path, default: str) -> dict[str, Any]:
    options = {"scenario": default} | read_toml(path)
    if options.pop("format_version", SCENARIO_FORMAT_VERSION) != SCENARIO_FORMAT_VERSION:
        raise InputError(f"{path} has a format_version other than {SCENARIO_FORMAT_VERSION}.")
    for name, value in options.items():
        if name == "layout" and _names_file(value, LAYOUT_NAMES):
            options[name] = str(path.parent / value)
        elif isinstance(value, str):
            options[name] = value.lower()
    return options
