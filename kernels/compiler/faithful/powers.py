"""A power of whole numbers may be a fraction or huge, so it is a float unless it must be whole.

One that is used as a whole number stays one, and is checked as it runs.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir

from ..failures import Refused
from ..jit import primitive
from ..state_type import StateType
from .arithmetic import Arithmetic
from .editing import (
    Writer,
    attribute_of,
    constant,
    definitions,
    op_of,
    operator_of,
    read_in,
    rewrite,
    statements,
)

_OF_WHOLES = {operator.mod, operator.floordiv, operator.lshift, operator.rshift}
_OF_WHOLES |= {operator.xor, operator.and_, operator.or_}
_OF_REALS = operator.add, operator.sub, operator.mul, operator.neg, operator.floordiv, operator.mod
_TAKING_WHOLES = range, slice, np.zeros, np.ones, np.empty, np.arange, divmod
_PASSING_ON = min, max, abs


def make_real(state: Any) -> None:
    defined = definitions(state.func_ir)
    wholes = _needed_whole(state, defined)
    passed = {
        argument.name
        for values in defined.values()
        for value in values
        if op_of(value) == "call" and constant(defined, value.func) is np.uint64
        for argument in value.args
    }

    def edit(statement: Any, writer: Writer) -> Iterator[Any]:
        if isinstance(statement, ir.Assign):
            value, name = statement.value, statement.target.name
            number = constant(defined, statement.target) if not op_of(value) else None
            if type(number) is int and not -(2**63) <= number < 2**63 and name not in passed:
                if name in wholes:
                    raise Refused(
                        f"{number} is beyond the 64 bits of a whole number", statement.loc
                    )
                statement.value = ir.Const(float(number), statement.loc)
            elif operator_of(value) is operator.pow and name not in wholes:
                exponent = constant(defined, value.rhs)
                if not (type(exponent) is int and 0 <= exponent <= 3):
                    value.lhs = writer.call(real_base, value.lhs, value.rhs)
        yield statement

    rewrite(state.func_ir, edit)


def _needed_whole(state: Any, defined: dict[str, list[Any]]) -> set[str]:
    """The variables whose values go on to an index, a remainder or an attribute that is whole."""
    waiting = [v for s in statements(state.func_ir) for v in _whole_uses(s, state, defined)]
    wholes = set()
    while waiting:
        if (name := waiting.pop().name) not in wholes and not _is_real(name, state, defined):
            wholes.add(name)
            for value in defined[name]:
                op = op_of(value)
                if isinstance(value, ir.Var):
                    waiting.append(value)
                elif op in ("binop", "inplace_binop", "unary", "build_tuple"):
                    waiting += [] if operator_of(value) is operator.truediv else value.list_vars()
                elif op == "call" and any(constant(defined, value.func) is f for f in _PASSING_ON):
                    waiting += value.args
    return wholes


def _whole_uses(statement: Any, state: Any, defined: dict[str, list[Any]]) -> list[Any]:
    if isinstance(statement, ir.SetAttr):
        return [statement.value] if _holds(state, statement.attr) else []
    if isinstance(statement, ir.SetItem):
        names = [v.attr for v in defined[statement.target.name] if op_of(v) == "getattr"]
        return [statement.index, *(statement.value for n in names if _holds(state, n))]
    value: Any = statement.value if isinstance(statement, ir.Assign) else None
    if op_of(value) == "getitem":
        return [value.index]
    if op_of(value) == "call":
        is_below = any(attribute_of(v) == "below" for v in defined[value.func.name])
        takes_wholes = any(constant(defined, value.func) is f for f in _TAKING_WHOLES)
        return list(value.args) if is_below or takes_wholes else []
    if operator_of(value) in _OF_WHOLES:
        operands = read_in(statement)
        return [] if any(_is_real(v.name, state, defined) for v in operands) else operands
    return []


def _is_real(name: str, state: Any, defined: dict[str, list[Any]]) -> bool:
    """Whether a variable is plainly of floats, before types are known."""
    if len(defined[name]) != 1:
        return False
    [value] = defined[name]
    if isinstance(value, ir.Arg):
        return isinstance(state.args[value.index], types.Float)
    if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
        return isinstance(value.value, float)
    if op_of(value) == "getattr":
        return _holds(state, value.attr, types.Float)
    if isinstance(value, ir.Var):
        sources = [value]
    elif op_of(value) == "getitem":
        sources = [value.value]
    else:
        sources = value.list_vars() if operator_of(value) in _OF_REALS else []
    rest: dict[str, list[Any]] = defined | {name: []}  # A loop may lead back to it.
    is_ratio = operator_of(value) is operator.truediv
    return is_ratio or any(_is_real(source.name, state, rest) for source in sources)


def _holds(state: Any, name: str, element: Any = types.Integer) -> bool:
    owners = [kind for kind in state.args if isinstance(kind, StateType) and name in kind.fields]
    kinds = (owner.type_of(name) for owner in owners)
    return any(isinstance(getattr(kind, "dtype", kind), element) for kind in kinds)


def _are_whole(*kinds: Any) -> bool:
    return all(isinstance(kind, types.Integer | types.Boolean) for kind in kinds)


def _emit(context: Any, builder: Any, kinds: Any, base: Any, exponent: Any) -> Any:
    if not _are_whole(*kinds):
        context.nrt.incref(builder, kinds[0], base)
        return base
    base, exponent = (
        context.cast(builder, value, kind, types.float64)
        for value, kind in zip((base, exponent), kinds, strict=True)
    )
    zero = base.type(0)
    is_pole = builder.fcmp_ordered("==", base, zero), builder.fcmp_ordered("<", exponent, zero)
    message = "0 to a negative power"
    Arithmetic(context, builder).fail_if(builder.and_(*is_pole), ZeroDivisionError, message)
    return base


@primitive(lambda base, exponent: types.float64 if _are_whole(base, exponent) else base, _emit)
def real_base(base: Any, exponent: Any) -> Any: ...
