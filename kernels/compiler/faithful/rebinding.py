"""``self.a = b`` copies b into the array's place in the row.

In Python it would give the name to another array. The two agree unless either array has a second
name that is used afterwards, and that is refused.
"""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import ir

from ..failures import Refused
from ..state_type import StateType
from .editing import (
    Writer,
    attribute_of,
    definitions,
    op_of,
    read_in,
    rewrite,
    statements,
)
from .flow import ARGUMENT, FRESH, Flow


def is_update_in_place(write: Any, defined: dict[str, list[Any]]) -> bool:
    """Whether it ends a statement like ``self.a *= 2``, which has already changed the array."""
    [value, *others] = defined[write.value.name]
    if others or op_of(value) != "inplace_binop" or not write.value.is_temp:
        return False
    return any(attribute_of(source) == write.attr for source in defined[value.lhs.name])


def follow_attributes(state: Any) -> None:
    """After ``self.a = b``, let b name the attribute's array, as it does in Python."""
    owner: Any = next(iter(state.args), None)
    defined = definitions(state.func_ir)

    def edit(write: Any, writer: Writer) -> Iterator[Any]:
        yield write
        if isinstance(write, ir.SetAttr) and not write.value.is_temp:
            is_self = any(
                isinstance(v, ir.Arg) and v.index == 0 for v in defined[write.target.name]
            )
            known = is_self and isinstance(owner, StateType) and write.attr in owner.fields
            if known and isinstance(owner.type_of(write.attr), types.Array):
                writer.assign(ir.Expr.getattr(write.target, write.attr, write.loc), write.value)

    rewrite(state.func_ir, edit)


def refuse_unlike_copying(state: Any) -> None:
    """Also note on the function what it ``rebinds`` and has ``returned``, for its callers."""
    flow, function = Flow(state.func_ir, state.typemap), state.func_id.func
    variables = {v.name: v for s in statements(state.func_ir) for v in s.list_vars()}
    function.rebinds = getattr(function, "rebinds", set())
    function.returned = getattr(function, "returned", set())
    for statement, live in flow.live_after():
        rebound = set()
        if isinstance(statement, ir.Return):
            function.returned |= flow.origins(statement.value)
        elif isinstance(statement, ir.SetAttr):
            is_array = isinstance(flow.types[statement.value.name], types.Array)
            if is_array and not is_update_in_place(statement, flow.defined):
                _require_one_name(statement, live, flow)
                rebound = {statement.attr}
        elif isinstance(statement, ir.Assign) and op_of(statement.value) == "call":
            rebound = getattr(flow.callee(statement.value), "rebinds", set())
            live = live | {variable.name for variable in read_in(statement)}
        function.rebinds |= rebound
        for name in live if rebound else ():
            for attribute in rebound & flow.origins(variables[name]):
                old = f"self.{attribute} is replaced while its old array is still in use"
                raise Refused(f"{old}: take a .copy() of the old one first", statement.loc)


def _require_one_name(write: Any, live: set[str], flow: Flow) -> None:
    name, owner = f"self.{write.attr}", flow.types[write.target.name]
    form, _ = owner.fields.get(write.attr, (None, None))
    origins = flow.origins(write.value) - {FRESH}
    held = set().union(*map(flow.aliases, _made_from(write.value, flow))) & live
    if origins or held or getattr(form, "has_other_names", False):
        given = ARGUMENT if ARGUMENT in origins else "an array with another name"
        advice = f"write {name}[:] = ... to copy the values"
        raise Refused(f"{name} = ... would share memory with {given}: {advice}", write.loc)


def _made_from(variable: Any, flow: Flow, seen: frozenset[str] = frozenset()) -> Iterator[Any]:
    """The variable, and those that it is a view of."""
    yield variable
    for value in flow.defined[variable.name]:
        for source in () if flow.is_new(value) else flow.carried(value):
            if isinstance(flow.types[source.name], types.Array) and source.name not in seen:
                yield from _made_from(source, flow, seen | {variable.name})
