"""How functions become machine code.

Nothing here lets the compiler reorder or fuse arithmetic, because the last bits of a result
would then depend on the processor.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, cast, overload

import numba
from numba import extending

from wsn_gym.jit.cache import ContentCache, number_functions_apart
from wsn_gym.jit.linking import KernelCompiler

# Options for code that never allocates and never makes a NaN. Its array views then cost nothing,
# and its minima vectorise.
TIGHT_LOOPS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "fastmath": {"nsz", "nnan"}}
_AS_KERNEL: dict[str, Any] = {"no_cfunc_wrapper": True, "pipeline_class": KernelCompiler}

number_functions_apart()


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Let compiled code call a function. Called from Python, it stays plain Python.

    It is compiled with the options of the function that calls it.

    Args:
        function: A function that Numba can compile.

    Returns:
        The same function.

    Example:
        >>> square = kernel(lambda x: x * x)
        >>> compiled(lambda x: square(x) + 1)(3)
        10
    """
    return _register(function)


def inlined[F: Callable[..., Any]](function: F) -> F:
    """A kernel that becomes part of each caller, with all that it calls. It compiles slower."""
    return _register(function, forceinline=True)


def _register[F: Callable[..., Any]](function: F, **options: Any) -> F:
    function.is_kernel = True  # type: ignore[attr-defined]
    return cast(F, extending.register_jitable(**_AS_KERNEL, **options)(function))


@overload
def compiled[F: Callable[..., Any]](function: F, /, **options: Any) -> F: ...
@overload
def compiled[F: Callable[..., Any]](**options: Any) -> Callable[[F], F]: ...
def compiled(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit`, with a cache on disk that notices any change in what the function uses.

    Args:
        function: The function to compile on its first call. It releases the GIL.
        **options: Options of `numba.njit`, such as `error_model="numpy"`.

    Returns:
        The compiled function or, if only options are given, a decorator.

    Example:
        >>> double = compiled(lambda x: 2 * x)
        >>> double(4)
        8
    """
    if function is None:
        return functools.partial(compiled, **options)
    return compile_lazily(function, options)


def compile_lazily[F: Callable[..., Any]](
    function: F, options: dict[str, Any], state: Any = None, notice: str = ""
) -> F:
    """`state` is the class of network whose stages it calls. `notice` precedes compiling."""
    options = {"nogil": True, **options, "cache": False}
    dispatcher: Any = numba.njit(**options)(function)
    if extending.is_jitted(dispatcher):
        # With no writable folder Numba raises; each process then compiles for itself.
        with contextlib.suppress(RuntimeError):
            dispatcher._cache = ContentCache(function, options, state, notice)
    return cast(F, dispatcher)


def stage[F: Callable[..., Any]](default: F) -> F:
    """A kernel that a subclass of its first argument's state can replace, with `replaces`.

    The choice is made at compile time, so an unused stage costs nothing.
    """
    dispatcher = functools.singledispatch(default)
    choose = extending.overload(dispatcher, _AS_KERNEL, strict=False)
    choose(lambda net, *_: dispatcher.dispatch(net.layout))
    return cast(F, dispatcher)


def replaces[F: Callable[..., Any]](original: Any, state: type) -> Callable[[F], F]:
    """Use the decorated kernel in place of a `stage`, for networks of this state."""
    return cast(Callable[[F], F], original.register(state))
