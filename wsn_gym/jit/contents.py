"""A digest of what some code and data are now, in memory.

Source files cannot tell that. Two closures share a source, a module may be reloaded, and a
global may come from the command line.
"""

import contextlib
import enum
import functools
import hashlib
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from pathlib import Path, PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic, np.dtype, PurePath, range)
# Python keeps these in a class, and fills some of them in on first use.
_BOOKKEEPING = "_abc", "__annotat", "__firstlineno__"
_INSTALLED = [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]


class Contents:
    """Follows values into all that they refer to: constants, closures, globals and attributes.

    A library's code stands for its name and version. Subclasses say what counts as a library.
    """

    def __init__(self, *values: Any) -> None:
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, Any]] = {}
        for value in values:
            self.add(value)

    def digest(self) -> str:
        return self._hash.hexdigest()[:24]

    def note(self, *parts: Any) -> None:
        self._hash.update(repr(parts).encode())

    def is_library(self, module_name: str) -> bool:
        return is_installed(module_name)

    def add(self, value: Any) -> None:
        if isinstance(value, _PLAIN) or value is ...:
            self.note(type(value).__name__, value)
        elif isinstance(value, tuple | list):
            self.note(type(value).__name__, getattr(value, "_fields", len(value)))
            for item in value:
                self.add(item)
        elif id(value) in self._seen:
            self.note("again", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = len(self._seen), value  # held, so that its id is not reused
            self._add_new(value)

    def _add_new(self, value: Any) -> None:
        if isinstance(value, np.ndarray):
            self.note(value.dtype, value.shape)
            self.add(value.tolist() if value.dtype.hasobject else value.tobytes())
        elif isinstance(value, Mapping):
            self.add(tuple(value.items()))
        elif isinstance(value, set | frozenset):
            self.add(sorted(value, key=repr))
        elif isinstance(value, slice):  # the `:` of an index is a constant of the code
            self.add(("slice", value.start, value.stop, value.step))
        elif isinstance(value, enum.Enum):
            self.add((value.name, value.value))
        elif isinstance(value, CodeType):
            self.add((value.co_code, value.co_exceptiontable, value.co_consts, value.co_names))
            self.add(value.co_varnames)
        elif isinstance(value, ModuleType):
            self.note(value.__name__, vars(value).get("__version__"))
        elif isinstance(value, FunctionType):
            self.add_function(value)
        elif isinstance(value, type):
            self.add_class(value)
        else:
            self.add_object(value)

    def add_function(self, function: FunctionType) -> None:
        self.note(function.__module__, function.__qualname__)
        if self.is_library(function.__module__):
            return
        self.add((function.__code__, function.__defaults__, function.__kwdefaults__))
        names = sorted(set(_names(function.__code__)))
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # the cell is still empty
                self._add_with_attributes(cell.cell_contents, names)
        for name in names:
            if name in function.__globals__:
                self._add_with_attributes(function.__globals__[name], names)

    def _add_with_attributes(self, value: Any, names: list[str]) -> None:
        """Of a module, the function can reach only the attributes that it names."""
        waiting, modules = [value], set()
        while waiting:
            self.add(found := waiting.pop())
            if isinstance(found, ModuleType) and found not in modules:
                modules.add(found)
                if not self.is_library(found.__name__):
                    waiting += [vars(found)[name] for name in names if name in vars(found)]

    def add_class(self, cls: type) -> None:
        self.note(cls.__module__, cls.__qualname__)
        if not self.is_library(cls.__module__):
            self.add(cls.__bases__)
            self.add([item for item in vars(cls).items() if not item[0].startswith(_BOOKKEEPING)])

    def add_object(self, value: Any) -> None:
        if isinstance(value, MethodType):
            self.add((value.__func__, value.__self__))
        elif isinstance(value, property):
            self.add(value.fget)
        elif isinstance(value, functools.partial):
            self.add((value.func, value.args, value.keywords))
        elif hasattr(value, "__wrapped__"):  # a decorated or compiled function
            self.add(value.__wrapped__)
        else:
            self.add(type(value))
            self._add_state(value)

    def _add_state(self, value: Any) -> None:
        import joblib

        if not self.is_library(type(value).__module__) and hasattr(value, "__dict__"):
            self.add(vars(value))
        elif hasattr(value, "state_dict"):  # a torch module, whose pickle holds addresses
            self.add(value.state_dict())
        elif hasattr(value, "detach"):  # a tensor
            self.add(value.detach().cpu().numpy())
        else:
            with contextlib.suppress(Exception):  # a file or a lock holds no setting
                self.note(joblib.hash(value))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


@functools.cache
def is_installed(module_name: str | None) -> bool:
    """Whether a module is part of Python, or of a package that was installed beside it."""
    top = (module_name or "").partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None)
    return top in sys.stdlib_module_names or bool(
        file and any(map(Path(file).is_relative_to, _INSTALLED))
    )
