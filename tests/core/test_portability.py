"""The same episode on every x86-64 processor, with bounds checks on, and with the JIT off."""

import json
import math
import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy._core._multiarray_umath import __cpu_dispatch__

from wsn_gym.jit import maths

SCRIPT = Path(__file__).with_name("episode_digests.py")
OLDEST_PROCESSOR = {
    "NUMBA_CPU_NAME": "generic",
    "NPY_DISABLE_CPU_FEATURES": " ".join(__cpu_dispatch__),
    "OPENBLAS_CORETYPE": "Nehalem",
    "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-FMA,-FMA4,-AVX",
}


def digests(*args, **variables):
    done = subprocess.run(
        [sys.executable, SCRIPT, *args], capture_output=True, text=True, env=os.environ | variables
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="promised on x86-64")
@pytest.mark.parametrize("family", ["WSNCluster", "WSNRouting"])
def test_every_policy_plays_the_same_on_the_oldest_processor(family):
    """That build also checks every index, so it shares its compilation with `make test-checked`."""
    here = digests("policies", family)
    assert len(here) > 20
    assert digests("policies", family, **OLDEST_PROCESSOR, NUMBA_BOUNDSCHECK="1") == here


def test_every_environment_plays_the_same_as_plain_python():
    compiled, plain = digests("brief"), digests("brief", NUMBA_DISABLE_JIT="1")
    assert len(compiled) == 20
    for name, metrics in compiled.items():
        assert plain[name] == pytest.approx(metrics, rel=1e-6), name


@given(st.floats(-700, 700))
def test_exp_and_log_agree_with_the_c_library(x):
    assert maths.exp(x) == pytest.approx(math.exp(x), rel=5e-16, abs=0)
    assert maths.log(math.exp(x)) == pytest.approx(math.log(math.exp(x)), rel=7e-16, abs=1e-300)


@given(st.floats(-3, 3))
def test_sine_and_cosine_agree_with_the_c_library(turns):
    angle = 2 * math.pi * turns
    found = maths.sin_turns(turns), maths.cos_turns(turns)
    assert found == pytest.approx((math.sin(angle), math.cos(angle)), abs=6e-15)


def test_exact_values_and_arrays():
    assert [maths.exp(0), maths.log(1), maths.power(7, 0), maths.sin_turns(0)] == [1, 0, 1, 0]
    assert maths.to_db(maths.from_db(np.array([-95.0, 3]))) == pytest.approx([-95, 3], rel=1e-14)
    assert [maths.total(np.arange(n, dtype=float)) for n in (0, 7, 8, 101)] == [0, 21, 28, 5050]
