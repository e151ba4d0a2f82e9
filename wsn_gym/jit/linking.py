"""A kernel is only ever linked into its callers, so it needs no machine code of its own.

Numba would optimise and emit each kernel together with all that it calls, and again at each level
above it. That was more than half of the time that an environment took to compile.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _LinkedOnly(JITCodeLibrary):
    _final_module: Any

    def _optimize_final_module(self) -> None:
        """Left to the function that is called from Python."""

    def _finalize_final_module(self) -> None:
        """Emit only the variables, because Numba goes on to set one of them."""
        whole, self._final_module = self._final_module, self._final_module.clone()
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()
        self._final_module = whole


class KernelCompiler(Compiler):
    """Numba's usual pipeline, which writes to such a library."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.state.library = _LinkedOnly(self.state.targetctx.codegen(), "kernel")
