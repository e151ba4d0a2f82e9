"""The scripts behind `make results`."""

import importlib
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from wsn_gym.cli.main import build_app

DOCS = Path(__file__).parent.parent / "docs"
OVERVIEW = """### Overview

| case | track | best agent | bound or oracle |
|---|---|---|---|
| WSNCluster-v0 scenario=far-sink | none | mine: 1 ± 2 | bound: 3 |

### WSNCluster-v0 scenario=far-sink

| policy |
|---|
| mine |

### WSNCluster-v0 scenario=far-sink: score against mine
"""


@pytest.fixture
def script(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(DOCS)
    monkeypatch.chdir(tmp_path)
    return importlib.import_module


def test_every_command_parses(script, monkeypatch):
    results, root = script("results"), get_command(build_app())
    monkeypatch.setattr(results, "_DATA", "public data")
    commands = [command for part in results.PARTS.values() for command in part()]
    assert len(dict(commands)) == len(commands) > 50
    for _, text in commands:
        command, words = root, shlex.split(text)
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context("", words)


def test_one_suite_changes_only_its_own_rows(script, monkeypatch, tmp_path):
    collect, page = script("collect"), Path(shutil.copy(DOCS / "leaderboard.md", tmp_path))
    monkeypatch.setattr(collect, "_DOCS", tmp_path)
    before = page.read_text("utf-8").splitlines()
    collect.collect_suite("clustering", OVERVIEW)
    after = page.read_text("utf-8").splitlines()
    assert {line for line in after if line not in before} == {
        "| WSNCluster-v0 far-sink | none | | mine: 1 ± 2 | | bound: 3 |",
        "| policy |",
        "|---|",
        "| mine |",
    }
    routed = [line for line in before if "WSNRouting" in line]
    assert routed and routed == [line for line in after if "WSNRouting" in line]
