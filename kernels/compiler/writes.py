"""Refuse the assignments that would silently mean something else in a kernel than in Python."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import errors, ir, rewrites

from .binding import StateType
from .pipeline import InlinedLibrary
from .state import ArrayForm, Constant, Layout


@rewrites.register_rewrite("after-inference")
class _RefuseMisleadingWrites(rewrites.Rewrite):  # type: ignore[misc]
    def __init__(self, state: Any) -> None:
        self.is_ours = isinstance(state.library, InlinedLibrary)

    def match(self, function: Any, block: Any, typemap: Any, calltypes: Any) -> bool:
        for write in block.body if self.is_ours else ():
            for complaint in _complaints(write, function, typemap):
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
