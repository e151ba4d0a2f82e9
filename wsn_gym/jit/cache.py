"""The cache of machine code, keyed on everything that goes into that code."""

import contextlib
import functools
import hashlib
import itertools
import pickle
import secrets
import sys
from collections.abc import Callable
from pathlib import Path
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numba
import numpy as np
from numba.core import types
from numba.core.bytecode import FunctionIdentity
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps
from numba.core.types.containers import BaseTuple
from numba.core.types.misc import NoneType, Omitted
from numba.extending import is_jitted

from wsn_gym.inputs.storage import replacing
from wsn_gym.jit import linking, rows
from wsn_gym.jit.contents import Contents

_COMPILED_BY_NUMBA = {"numba", "numpy", *sys.stdlib_module_names}  # their versions are in the key
_SWITCHES = ("BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "OPT", "DEBUGINFO_DEFAULT")
_KNOWN_BY_NAME = (
    types.Number,
    types.Boolean,
    types.Array,
    NoneType,
    np.ufunc,
    BuiltinFunctionType,
)
_MOST_FILES = 24  # for one function: its signatures, processors and recent versions


class ContentCache(FunctionCache):
    """Numba's own cache watches one file, and so misses a change in a callee or a global.

    A function is not cached if it uses something whose machine code we cannot follow, such as a
    user's `numba.extending.overload`.
    """

    def __init__(self, function: Callable[..., Any], options: Any, state: Any, notice: str) -> None:
        super().__init__(function)
        self._options, self._state, self._notice = options, state, notice
        self._cache_file = _Files(Path(self._cache_path), self._impl.filename_base)

    def _index_key(self, sig: Any, codegen: Any) -> str | None:
        code = _CompiledContents(self._state)
        code.add((codegen.magic_tuple(), self._options, _toolchain()))
        Contents.add_function(code, self._py_func)
        code.add(sig)
        return code.digest() if code.followed else None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        cached = super().load_overload(sig, target_context)
        if cached is None and self._notice:
            print(self._notice, file=sys.stderr)
        return cached


def number_functions_apart() -> None:
    """Numba names machine code by a counter that starts at 1 in every process.

    A function from the cache and its edited version could then share a name, and the linker
    would call the old one for both.
    """
    FunctionIdentity._unique_ids = itertools.count(secrets.randbits(48))


@functools.cache
def _toolchain() -> tuple[Any, ...]:
    switches = [repr(getattr(numba.config, name, None)) for name in _SWITCHES]
    return (
        sys.version,
        numba.__version__,
        np.__version__,
        switches,
        Path(rows.__file__).read_bytes(),
        Path(linking.__file__).read_bytes(),
    )


class _CompiledContents(Contents):
    def __init__(self, state: type | None) -> None:
        super().__init__()
        self._state, self.followed = state, True

    def is_library(self, module_name: str) -> bool:
        return (module_name or "").partition(".")[0] in _COMPILED_BY_NUMBA

    def add_function(self, function: FunctionType) -> None:
        if hasattr(function, "row_type"):  # a `row_reader`
            self.add(function.row_type)
        elif hasattr(function, "dispatch"):  # a stage
            self.followed &= self._state is not None
            super().add_function(function.dispatch(self._state or object))
        else:
            self.followed &= hasattr(function, "is_kernel") or self.is_library(function.__module__)
            super().add_function(function)

    def add_class(self, cls: type) -> None:
        if issubclass(cls, rows.Row):
            self.note(cls.__qualname__, cls.fields)
        else:
            self.note(cls.__module__, cls.__qualname__, getattr(cls, "_fields", ()))
            self.followed &= self.is_library(cls.__module__) or issubclass(cls, tuple | Exception)

    def add_object(self, value: Any) -> None:
        if is_jitted(value):
            self.add((value.targetoptions, value.locals))
            Contents.add_function(self, value.py_func)
        elif isinstance(value, BaseTuple):
            self.add((getattr(value, "fields", ()), value.types))
        elif isinstance(value, Omitted):  # an argument left at its default
            self.add(value.value)
        elif isinstance(value, _KNOWN_BY_NAME):
            self.note(value)
        else:
            self.followed = False


class _Files:
    """One file for each key, which starts with a checksum. A damaged file counts as absent."""

    def __init__(self, folder: Path, stem: str) -> None:
        self._folder, self._stem = folder, stem.rpartition("-")[0]  # without its line number

    def _path(self, key: str) -> Path:
        return self._folder / f"{self._stem}-{key}.nbc"

    def load(self, key: str | None) -> Any:
        with contextlib.suppress(OSError):
            content = self._path(key).read_bytes() if key else b""
            if content[:32] == hashlib.sha256(content[32:]).digest():
                return pickle.loads(content[32:])
        return None

    def save(self, key: str | None, compiled: Any) -> None:
        if key is None:
            return
        content = dumps(compiled)
        with contextlib.suppress(OSError):  # a full disk must not stop a run
            with replacing(self._path(key)) as partial:
                partial.write_bytes(hashlib.sha256(content).digest() + content)
            for old in self._oldest_first()[:-_MOST_FILES]:
                old.unlink()

    def flush(self) -> None:
        for path in self._oldest_first():
            path.unlink(missing_ok=True)

    def _oldest_first(self) -> list[Path]:
        return sorted(self._folder.glob(f"{self._stem}-*.nbc"), key=lambda p: p.stat().st_mtime)
