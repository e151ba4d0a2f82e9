import os
import shutil
from pathlib import Path

import wsn_gym
from helpers import run_python

DRAW = """
import numpy as np
from wsn_gym.optimisers.manta_ray import _scatter
print(_scatter(np.array([[0.0], [1.0]]), 1, np.uint64(0)).item(), len(_scatter.stats.cache_hits))
"""


def test_the_cache_follows_a_change_in_a_callee(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(wsn_gym.__file__).parent, tmp_path / "wsn_gym", ignore=ignored)

    def draw():
        return [float(word) for word in run_python(DRAW, cwd=tmp_path).stdout.split()]

    value, hits = draw()
    assert (hits, draw()) == (0, [value, 1])
    streams = tmp_path / "wsn_gym" / "core" / "streams.py"
    streams.write_text(streams.read_text().replace("2.0**-53", "2.0**-54"))
    assert draw() == [value / 2, 0]


def test_kernels_run_with_no_writable_cache():
    refuse = (
        "import tempfile\ndef no(*a, **k): raise PermissionError\ntempfile.TemporaryFile = no\n"
    )
    assert run_python(refuse + DRAW).stdout.split()[1] == "0"


def test_using_an_environment_loads_no_heavy_library():
    run_python(
        "import sys, gymnasium as gym\n"
        "gym.make('wsn_gym:WSNCluster-v0').reset()\n"
        "assert not {'torch', 'pandas', 'matplotlib'} & set(sys.modules)"
    )


def test_kernels_give_the_same_episode_as_plain_python():
    """Plain Python also checks every index."""
    code = """
import gymnasium as gym, numpy as np, wsn_gym
np.seterr(over="ignore")
for action in "heads", "tree", "weights", "discrete":
    env = gym.make("WSNCluster-v0", n_nodes=140, action=action, control_bits=100,
                   speed_m_per_step=2, initial_energy_j=0.01, end="last_death",
                   harvest_j_per_step=1e-4)
    env.reset(seed=1), env.action_space.seed(1)
    for _ in range(2):
        obs = env.step(env.action_space.sample())[0]
    print(f"{obs.sum(dtype=float):.3f} {env.energy_j.sum():.9f}")
"""
    interpreted = run_python(code, env=os.environ | {"NUMBA_DISABLE_JIT": "1"})
    assert interpreted.stdout == run_python(code).stdout


def test_a_kernel_can_print_and_raise_both_fresh_and_from_the_cache(tmp_path):
    (tmp_path / "mine.py").write_text("""
from wsn_gym.compiling import compiled, kernel
@kernel
def check(x):
    print("saw", x)
    if x > 5:
        raise ValueError("too big")
@kernel
def pass_on(x):
    check(x)
@compiled
def run(x):
    pass_on(x)
try:
    run(9)
except ValueError as error:
    print(error)
""")
    for _ in range(2):
        assert run_python("import mine", cwd=tmp_path, timeout=60).stdout == "saw 9\ntoo big\n"


def test_only_the_outermost_function_becomes_machine_code(tmp_path):
    """A process that has just compiled would otherwise run kernels' own, slower, copies."""
    spy = """
from numba.core.codegen import JITCodeLibrary as Library
emit = Library._finalize_specific
Library._finalize_specific = lambda library: (print(library.name), emit(library))
"""
    emitted = run_python(spy + DRAW, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).stdout
    assert {"_scatter", "_anywhere", "fold", "uniform"} & set(emitted.split()) == {"_scatter"}
