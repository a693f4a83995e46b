"""Refuse the assignments that would silently mean something else in a kernel than in Python."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import compiler_machinery, errors, ir

from .state import ArrayForm, Constant, Layout
from .state_type import StateType


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=True)
class RefuseMisleadingWrites(compiler_machinery.AnalysisPass):  # type: ignore[misc]
    _name = "fastrl_refuse_misleading_writes"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for write in block.body:
                for complaint in _complaints(write, state.func_ir, state.typemap):
                    raise errors.TypingError(complaint, write.loc)
        return False


def _complaints(write: Any, function: Any, typemap: Any) -> Iterator[str]:
    if not isinstance(write, ir.SetAttr | ir.SetItem | ir.StaticSetItem):
        return
    target, value = typemap[write.target.name], typemap[write.value.name]
    if isinstance(target, types.Array) and _loses(target.dtype, value):
        yield f"an array of {target.dtype} is given {value}: make it of floats, such as 0.0"
    if isinstance(target, StateType):
        name, form = f"self.{write.attr}", target.fields[write.attr][0]
        if isinstance(form, Constant | Layout):
            yield f"{name} cannot be changed"
        if isinstance(form, ArrayForm):
            if getattr(function.get_definition(write.value), "op", "") != "inplace_binop":
                yield f"{name} is an array, which stays in its place: write {name}[:] = ..."
        elif _loses(kind := target.type_of(write.attr), value):
            yield f"{name} began as {kind} but is given {value}: start it as 0.0"


def _loses(place: Any, value: Any) -> bool:
    value = getattr(value, "dtype", value)
    if isinstance(place, types.Boolean) and not isinstance(value, types.Literal):
        return isinstance(value, types.Number)
    return isinstance(place, types.Integer) and isinstance(value, types.Float)
