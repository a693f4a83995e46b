"""Numba's pipeline, with the passes that users' functions need."""

import inspect
import re
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, ir, ir_utils, typed_passes, untyped_passes

from ..failures import NUMBA_ERRORS, Refused, cause_of
from ..fingerprint import is_library, is_own, read_by
from ..jit import OPTIONS, kernel
from ..pipeline import Inlined
from ..state_type import StateType
from . import closures, parents, powers, rebinding, unbound, writes
from .lowering import FaithfulLower

_HOLDERS = StateType, types.Module
_UNKNOWN = re.compile(r"(?:Unknown|Cannot resolve setattr:).*?(?:attribute '|\)\.)(\w+)")


def options_for(function: Any) -> dict[str, Any]:
    """How to compile a state's method. This also makes known the helpers that it can reach."""
    if not is_own(function):
        return OPTIONS
    for helper in _helpers(function, set()):
        kernel(helper, **(_OWN_OPTIONS if is_own(helper) else {}))
    return OPTIONS | _OWN_OPTIONS


def _helpers(holder: Any, seen: set[object]) -> Iterator[Any]:
    for value in (vars(holder) if isinstance(holder, ModuleType) else read_by(holder)).values():
        is_code = inspect.isfunction(value) or inspect.ismodule(value)
        if is_code and not is_library(value) and value not in seen:
            seen.add(value)
            if inspect.isfunction(value):
                yield value
            if inspect.ismodule(value) or is_own(value):
                yield from _helpers(value, seen)


def _pass(name: str, *steps: Callable[[Any], None]) -> Any:
    def run_pass(self: Any, state: Any) -> bool:
        for step in steps:
            step(state)
        return True

    base = compiler_machinery.FunctionPass
    members = {"_name": name, "__init__": lambda self: None, "run_pass": run_pass}
    register = compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
    return register(type(base)(name, (base,), members))


def _refuse_unsupported(state: Any) -> None:
    """Numba's own check, which would take a state's attribute ``view`` for NumPy's method."""
    views = [
        read
        for block in state.func_ir.blocks.values()
        for read in block.find_exprs("getattr")
        if read.attr == "view" and isinstance(state.typemap[read.value.name], _HOLDERS)
    ]
    for read in views:
        read.attr = ""
    ir_utils.raise_on_unsupported_feature(state.func_ir, state.typemap)
    for read in views:
        read.attr = "view"


_PARENTS = _pass("fastrl_parents", parents.resolve, unbound.check_reads)
_UNTYPED = _pass("fastrl_untyped", powers.make_real, rebinding.follow_attributes)
_TYPED = _pass("fastrl_typed", writes.refuse_misleading, rebinding.refuse_unlike_copying)
_SUPPORTED = _pass("fastrl_supported", _refuse_unsupported)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "fastrl_lowering"
    lowering_class = FaithfulLower


class Faithful(Inlined):
    def define_pipelines(self) -> list[Any]:
        closures.keep_writes()
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_PARENTS, untyped_passes.IRProcessing)
        passes.add_pass_after(_UNTYPED, untyped_passes.InlineClosureLikes)
        # Numba's rewrite would evaluate array expressions late, and on the heap.
        ours = {typed_passes.NopythonRewrites: _TYPED, typed_passes.NativeLowering: _Lowering}
        ours[typed_passes.NoPythonSupportedFeatureValidation] = _SUPPORTED
        passes.passes = [(ours.get(step, step), text) for step, text in passes.passes]
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        code = function.__code__
        start = ir.Loc(code.co_filename, code.co_firstlineno)
        if function in _compiling:
            raise Refused(f"{function.__name__} calls itself; write it as a loop", start)
        _compiling.add(function)
        try:
            return super().compile_extra(function)
        except NUMBA_ERRORS as error:
            loc = getattr(error, "loc", None)
            raise Refused(self._explained(error), loc or start) from error
        finally:
            _compiling.remove(function)

    def _explained(self, error: Exception) -> str:
        cause = cause_of(error)
        if not (unknown := _UNKNOWN.match(cause)):
            return cause
        name = unknown[1]
        if "array" in cause and hasattr(list, name):
            return f"a list from setup is an array of fixed size, which has no {name}"
        for kind in self.state.args:
            cls = getattr(getattr(kind, "layout", None), "cls", None)
            if cls and re.search(rf"\b{re.escape(cls.__name__)}\b", cause):
                lack = getattr(cls, "_unusable", {}).get(name, "not set in setup")
                return f"self.{name} is {lack}"
        return cause


_compiling: set[object] = set()
_OWN_OPTIONS = {"pipeline_class": Faithful, "boundscheck": True}
