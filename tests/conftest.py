import os
import warnings
from pathlib import Path

import gymnasium as gym
import pytest
from hypothesis import settings

from wsn_gym.envs import registry

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def public_data():
    """Public data sets, which are not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("WSN_GYM_DATA", default))
    if not folder.is_dir():
        pytest.skip("set WSN_GYM_DATA to a folder of the public data sets")
    return folder


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Run the command in an empty folder: (exit status, output, errors)."""
    from wsn_gym.cli.main import main

    monkeypatch.chdir(tmp_path)

    def run(*args):
        with pytest.raises(SystemExit) as stop:
            main([str(arg) for arg in args])
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def own_registry(monkeypatch):
    """Environments that a test registers are gone after it."""
    monkeypatch.setattr(registry, "_tasks", dict(registry._tasks))
    monkeypatch.setattr(registry, "_references", {})
    known = set(gym.registry)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Overriding environment")  # in PettingZoo's registry
        yield
    for env_id in gym.registry.keys() - known:
        del gym.registry[env_id]


@pytest.fixture
def drawn(monkeypatch):
    """The axes of each figure that a leaderboard saves, by name."""
    from wsn_gym.reports import folder

    axes, save = {}, folder.save
    monkeypatch.setattr(folder, "save", lambda a, stem: save(axes.setdefault(stem.name, a), stem))
    return axes
