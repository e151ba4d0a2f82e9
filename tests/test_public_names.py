"""Every public function and class explains its arguments and result, and its example runs."""

import dataclasses
import doctest
import importlib
import inspect
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest
from stable_baselines3 import PPO

import wsn_gym
from wsn_baselines.defence.defence import Defence

INNER = "commands", "compiling", "constants", "graphs", "models", "optimisers", "storage", "tasks"
MODULES = [
    *map(importlib.import_module, ["wsn_gym", "wsn_agents", *(f"wsn_gym.{m}" for m in INNER)])
]
PUBLIC = {name: getattr(module, name) for module in MODULES for name in module.__all__}
PUBLIC["Defence"] = Defence
OURS = {
    name: found
    for name, found in PUBLIC.items()
    if (inspect.isfunction(found) or inspect.isclass(found)) and found.__module__.startswith("wsn_")
}
METHODS = {
    f"Policy.{name}": getattr(wsn_gym.Policy, name)
    for name in dir(wsn_gym.Policy)
    if name[0] != "_" and inspect.isroutine(getattr(wsn_gym.Policy, name))
}


@pytest.mark.parametrize("name", OURS | METHODS)
def test_arguments_and_results_are_explained(name):
    found = (OURS | METHODS)[name]
    text = inspect.getdoc(found)
    if name not in ("InputError", "NetworkConfig"):  # their arguments are open
        signature = inspect.signature(found)
        section = text.partition("Args:")[2].partition("\n\n")[0]
        explained = re.findall(r"(?m)^    \**(\w+):", section)
        assert explained == [p for p in signature.parameters if p != "self"]
        if inspect.isroutine(found):
            assert ("Returns:" in text) == (signature.return_annotation is not None)


@pytest.mark.parametrize("name", OURS)
def test_the_example_runs(name, tmp_path, monkeypatch, own_registry):
    monkeypatch.chdir(tmp_path)
    known = {"gym": gym, "np": np, "pd": pd, "wsn_gym": wsn_gym, "dataclasses": dataclasses}
    known |= {"Path": Path, "PPO": PPO} | PUBLIC
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(OURS[name]), known, name, "", 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed
