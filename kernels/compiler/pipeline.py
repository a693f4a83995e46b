"""Compile inner functions only as far as their callers need.

Numba optimises every function and makes machine code of it, though ours are only ever inlined.
Leaving both to the outermost function nearly halves the time to compile.
"""

from typing import Any

from llvmlite import binding
from numba.core import codegen, compiler


class InlinedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    _final_module: Any

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        # The engine gets just the variables in which Numba keeps each function's environment.
        code, names = (
            self._final_module,
            (item.name for item in self._final_module.global_variables),
        )
        lines = [f'@"{name}" = common global ptr null' for name in names if "NumbaEnv" in name]
        self._final_module = binding.parse_assembly("\n".join(lines))
        super()._finalize_final_module()
        self._final_module = code


class Inlined(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = InlinedLibrary(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
