import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
from numba.core.codegen import JITCodeLibrary

import wsn_gym
from helpers import SHORT_LIVED, run_python, started
from wsn_gym.compiling import compiled, kernel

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
    streams = tmp_path / "wsn_gym" / "physics" / "streams.py"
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


@pytest.mark.parametrize("env_id", SHORT_LIVED)
def test_another_process_loads_an_environment_from_the_cache(env_id):
    started(env_id, detectors=[])
    code = f"import gymnasium as gym; gym.make('wsn_gym:{env_id}', detectors=[]).reset()"
    assert "compiling" not in run_python(code).stderr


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


FACTORY = """
import sys
from wsn_gym.compiling import compiled, kernel
def times(factor):
    @kernel
    def scale(x):
        return factor * x
    @compiled
    def run(x):
        return scale(x)
    return run
print(*(times(int(word))(1) for word in sys.argv[1:]))
"""


def run_file(path, *args):
    return subprocess.run([sys.executable, path, *args], capture_output=True, text=True).stdout


def test_closures_from_one_factory_keep_their_own_values(tmp_path):
    (path := tmp_path / "mine.py").write_text(FACTORY)
    assert [run_file(path, "2"), run_file(path, "3")] == ["2\n", "3\n"]
    assert run_file(path, "2", "3", "4") == "2 3 4\n"  # two from the cache, and a new one


def test_an_edit_and_a_reload_run_the_new_code(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from wsn_gym.compiling import compiled, kernel\n"
        "@kernel\ndef inner(x): return x + 10\n"
        "@compiled\ndef outer(x): return 2 * inner(x)\n"
    )
    run_python("import mine; mine.outer(1)", cwd=tmp_path)
    code = """
import importlib, pathlib, mine
print(mine.outer(1), len(mine.outer.stats.cache_hits))
path = pathlib.Path("mine.py")
for old, new in ("+ 10", "+ 200"), ("2 *", "30 *"):
    path.write_text(path.read_text().replace(old, new))
    print(importlib.reload(mine).outer(1))
"""
    assert run_python(code, cwd=tmp_path).stdout.split() == ["22", "1", "402", "6030"]


def test_the_cache_follows_globals_in_other_modules_and_users_overloads(tmp_path):
    (tmp_path / "settings.py").write_text("""
import os, numpy as np
from numba.extending import overload
TABLE = np.full(2000, float(os.environ["FACTOR"]))
def factor(): ...
@overload(factor)
def _():
    value = TABLE[0]
    return lambda: value
""")
    (tmp_path / "mine.py").write_text("""
import settings
from wsn_gym.compiling import compiled
print(compiled(lambda: settings.TABLE[1000])(), compiled(lambda: settings.factor())())
""")
    for value in "2.0", "3.0":
        found = run_python("import mine", cwd=tmp_path, env=os.environ | {"FACTOR": value})
        assert found.stdout.split() == [value, value]


def test_users_functions_behave_as_under_plain_numba():
    @kernel
    def has_nan(values):
        return np.isnan(values.copy()).any()  # a kernel may allocate

    assert compiled(lambda x: np.isnan(x))(np.nan)
    assert compiled(lambda values: has_nan(values))(np.array([1, np.nan]))
    assert compiled(lambda x: (x + 1e16) - 1e16)(1.0) == 0
    with pytest.raises(ZeroDivisionError):
        compiled(lambda x: 1 / x)(0.0)
    assert compiled(error_model="numpy")(lambda x: 1 / x)(0.0) == np.inf


def test_only_the_outermost_function_is_optimised(monkeypatch):
    """A release of Numba that renamed the step would silently double the time to compile."""
    names, optimise = [], JITCodeLibrary._optimize_final_module
    monkeypatch.setattr(
        JITCodeLibrary,
        "_optimize_final_module",
        lambda lib: names.append(lib.name) or optimise(lib),
    )
    square = kernel(lambda x: x * x)
    assert numba.njit(lambda x: square(x) + 1)(3) == 10
    assert len([name for name in names if name == "kernel" or "lambda" in name]) == 1


def test_a_kernel_can_yield_and_call_back_into_python():
    @kernel
    def lengths(count):
        for k in range(count):
            yield digits(10**k)

    @kernel
    def digits(number):
        with numba.objmode(found="int64"):
            found = len(str(number))
        return found

    assert compiled(lambda count: list(lengths(count)))(3) == [1, 2, 3]


def test_a_replaced_stage_does_not_reach_other_processes(tmp_path):
    (tmp_path / "world.py").write_text("""
import numpy as np
from wsn_gym.jit.kernels import compile_lazily, stage
from wsn_gym.jit.rows import Row, row_reader, scalar
class State(Row):
    value: float = scalar()
@stage
def cost(net): return 1
read = row_reader(State)
def play(block): return cost(read(block, 0))
play, block = compile_lazily(play, {}, State), State.allocate(1, {}).block
""")
    plain = "import world; print(world.play(world.block), len(world.play.stats.cache_hits))"
    replacing = "import world; world.cost.register(world.State)(lambda net: 7); " + plain
    found = [run_python(code, cwd=tmp_path).stdout.split() for code in (replacing, plain, plain)]
    assert found == [["7", "0"], ["1", "0"], ["1", "1"]]


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:900] + b"?" + b[901:]]
)
def test_a_damaged_cache_is_rebuilt(tmp_path, damage):
    def draw():
        return run_python(DRAW, env=os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}).stdout.split()

    value, _ = draw()
    (path,) = tmp_path.rglob("*.nb?")
    path.write_bytes(damage(path.read_bytes()))
    assert [draw(), draw()] == [[value, "0"], [value, "1"]]
