"""How kernels are compiled and cached."""

import contextlib
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import overload, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Sums and minima vectorise only if they may be reordered. Kernels never make a NaN.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz", "nnan"}}


class _UnemittedLibrary(JITCodeLibrary):
    """Unless it calls Python, as `print` does: that needs an address for its globals."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self.calls_python = any(f.name.startswith("Py") for f in self._final_module.functions)
        if self.calls_python:
            super()._optimize_final_module()  # callers will run this copy, not their own
            super()._finalize_final_module()
        self._finalized = True


class _LinkOnlyCompiler(Compiler):
    """Leaves optimising and machine code to the outermost caller.

    Numba would do both anew at each level of nested calls, which doubles the time to compile.
    """

    def compile_extra(self, func: Any) -> Any:
        state, target = self.state, self.state.targetctx
        state.flags.no_compile = state.flags.no_cfunc_wrapper = True
        state.library = library = _UnemittedLibrary(target.codegen(), func.__qualname__)
        result = super().compile_extra(func)
        library._ensure_finalized()
        if library.calls_python:
            library.codegen.set_env(target.get_env_name(result.fndesc), result.environment)
        key = object().__sizeof__  # callers find it by an entry point, which must be a built-in
        target.insert_user_function(key, result.fndesc, [library])
        return result._replace(entry_point=key)


_KERNEL_OPTIONS = {"_nrt": False, "pipeline_class": _LinkOnlyCompiler, **_OPTIONS}


def kernel(function: F) -> F:
    """Let compiled code call `function`. Called from Python, it stays plain Python.

    Numba's runtime is off, so a kernel cannot allocate and its array views cost nothing.
    """
    return cast(F, register_jitable(**_KERNEL_OPTIONS)(function))


def stage(default: F) -> F:
    """A kernel that a subclass of its first argument's state can replace, with `replaces`.

    The choice is made at compile time, so an unused stage costs nothing.
    """
    dispatcher = functools.singledispatch(default)
    choose = overload(dispatcher, _KERNEL_OPTIONS, strict=False)
    choose(lambda net, *_: dispatcher.dispatch(net.layout))
    return cast(F, dispatcher)


def replaces(original: Any, state: type) -> Callable[[F], F]:
    """Use the decorated kernel in place of a `stage`, for networks of this state."""
    return cast(Callable[[F], F], original.register(state))


def compiled(
    function: F, *, allocates: bool = True, notice: str = "", uses: Sequence[Any] = ()
) -> F:
    """Compile `function` on its first call from Python. It releases the GIL.

    `notice` is printed when there is no cached machine code to load. The cache is keyed on the
    sources in this folder, in the function's, and in that of each class or function in `uses`.
    """
    dispatcher: Any = numba.njit(nogil=True, _nrt=allocates, **_OPTIONS)(function)
    # With no writable folder Numba raises; each process then compiles for itself.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _SourceKeyedCache(function, notice, uses)
    return cast(F, dispatcher)


class _SourceKeyedCache(FunctionCache):
    """Numba's cache watches one file. This one watches all that the function can call."""

    def __init__(self, function: Callable[..., Any], notice: str, uses: Sequence[Any]) -> None:
        super().__init__(function)
        folders = {Path(inspect.getfile(code)).parent for code in (kernel, function, *uses)}
        checked = "-checked" if getattr(numba.config, "BOUNDSCHECK", None) else ""
        self._notice = notice
        self._cache_file = IndexDataCacheFile(
            self._cache_path, self._impl.filename_base + checked, sorted(map(_digest, folders))
        )

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return sig, codegen.magic_tuple()

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        cached = super().load_overload(sig, target_context)
        if cached is None and self._notice:
            print(self._notice, file=sys.stderr)
        return cached


@functools.cache
def _digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()
