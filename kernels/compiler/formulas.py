"""Formulas over all the arms at once, such as ``s * (E - aleph)``.

A formula allocates nothing, and computes nothing until it is read: for one arm, by indexing, or for
all of them, by `greatest`, `best` and the like. So it sees its arrays as they are when it is read.
"""
# mypy: disable-error-code="empty-body"

import operator
from typing import Any, Protocol

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from ..array_types import Floats
from .elementwise import OPERATIONS, FormulaType, copies
from .jit import primitive
from .vector import VECTOR, WIDTH, Vector


class Formula(Vector, Protocol):
    def __getitem__(self, arm: int) -> float: ...
    def __len__(self) -> int:
        """That of its arrays, padding included."""


PerArm = Formula | Floats


def _evaluate(b: Any, kind: Any, value: Any, index: Any, form: Any) -> Any:
    """Its value at ``index``, as a double or as a vector of those from there on."""
    if not isinstance(kind, FormulaType):
        return copies(b, value, form.count) if isinstance(form, ir.VectorType) else value
    if kind.operation is None:
        place = b.gep(b.extract_value(value, 0), [index])
        return b.load(b.bitcast(place, form.as_pointer()), align=8)
    operands = [
        _evaluate(b, operand, b.extract_value(value, i), index, form)
        for i, operand in enumerate(kind.operands)
    ]
    return OPERATIONS[kind.operation](b, *operands)


def _sizes(b: Any, kind: Any, value: Any) -> tuple[Any, Any]:
    """The length and the count of its first array."""
    while kind.operation is not None:
        i = next(i for i, operand in enumerate(kind.operands) if isinstance(operand, FormulaType))
        kind, value = kind.operands[i], b.extract_value(value, i)
    return b.extract_value(value, 1), b.extract_value(value, 2)


def _over(context: Any, b: Any, kinds: Any, array: Any, count: Any) -> Any:
    array = context.make_array(kinds[0])(context, b, array)
    return cgutils.pack_struct(b, [array.data, b.extract_value(array.shape, 0), count])


def _load_or(context: Any, b: Any, kinds: Any, values: Any, index: Any, padding: Any) -> Any:
    if not isinstance(kinds[0], FormulaType):
        leaf = _over(context, b, kinds, values, index)
        return cgutils.pack_array(b, [_evaluate(b, FormulaType(), leaf, index, VECTOR.piece)])
    length, count = _sizes(b, kinds[0], values)
    found, before = _evaluate(b, kinds[0], values, index, VECTOR.piece), b.block
    with cgutils.if_unlikely(b, b.icmp_signed(">=", b.add(index, index.type(WIDTH)), length)):
        left = copies(b, b.sub(count, index), WIDTH)  # Only the last vector has any padding.
        are_real = b.icmp_signed("<", left.type(list(range(WIDTH))), left)
        padded, last = b.select(are_real, found, copies(b, padding, WIDTH)), b.block
    either = b.phi(VECTOR.piece)
    either.add_incoming(found, before)
    either.add_incoming(padded, last)
    return cgutils.pack_array(b, [either])


# fmt: off
@primitive(FormulaType(), _over)
def over(array: Floats, count: int) -> Formula: """A padded array's first ``count`` entries."""
@primitive(VECTOR, _load_or)
def load_or(values: PerArm, index: int, padding: float) -> Vector:
    """Four entries. A formula is given this padding, and an array must have it already."""
# fmt: on


@extending.type_callable(operator.getitem)  # type: ignore[untyped-decorator]
def _type_entry(_: Any) -> Any:
    return lambda formula, index: types.float64 if isinstance(formula, FormulaType) else None


@extending.lower_builtin(operator.getitem, FormulaType, types.Integer)  # type: ignore[untyped-decorator]
def _entry(context: Any, b: Any, signature: Any, values: Any) -> Any:
    index = context.cast(b, values[1], signature.args[1], types.int64)
    return _evaluate(b, signature.args[0], values[0], index, ir.DoubleType())


@extending.type_callable(len)  # type: ignore[untyped-decorator]
def _type_length(_: Any) -> Any:
    return lambda formula: types.int64 if isinstance(formula, FormulaType) else None


@extending.lower_builtin(len, FormulaType)  # type: ignore[untyped-decorator]
def _length(context: Any, b: Any, signature: Any, values: Any) -> Any:
    return _sizes(b, signature.args[0], values[0])[0]
