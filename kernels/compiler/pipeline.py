"""Compile inner functions only as far as their callers need.

Numba optimises every function and makes machine code of it, though ours are only ever inlined.
Leaving both to the outermost function nearly halves the time to compile.
"""

from typing import Any

from llvmlite import binding, ir
from numba.core import codegen, compiler

from .aliasing import tag_the_rest


def _keep_loops_rolled(module: Any) -> None:
    """Unroll only loops of known length. Ours are short, so the remainders would cost more."""
    rolled = module.add_metadata(["llvm.loop.unroll.runtime.disable"])
    loop = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop.operands = loop, rolled
    for function in module.functions:
        for block in function.blocks:  # Any branch may come to close a loop.
            if isinstance(block.terminator, ir.Branch | ir.ConditionalBranch):
                block.terminator.set_metadata("llvm.loop", loop)


class InlinedLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    _final_module: Any

    def add_ir_module(self, module: Any) -> None:
        tag_the_rest(module, "arrays")  # A state's numbers are tagged as they are emitted.
        _keep_loops_rolled(module)
        super().add_ir_module(module)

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
