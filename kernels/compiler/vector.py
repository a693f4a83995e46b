"""Four doubles at a time, as portable LLVM vectors, and a few hints and bit counts."""
# mypy: disable-error-code="empty-body"

import operator
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from ..array_types import Floats
from .jit import F, primitive

WIDTH = 4
DOUBLES, WORD, LANE = ir.VectorType(ir.DoubleType(), WIDTH), ir.IntType(64), ir.IntType(32)


class Vector(Protocol):
    """Arithmetic works lane by lane; a number stands for four copies of itself."""

    def __add__(self, other: "Vector | float") -> "Vector": ...
    def __sub__(self, other: "Vector | float") -> "Vector": ...
    def __mul__(self, other: "Vector | float") -> "Vector": ...
    def __truediv__(self, other: "Vector | float") -> "Vector": ...
    def __radd__(self, other: float) -> "Vector": ...
    def __rsub__(self, other: float) -> "Vector": ...
    def __rmul__(self, other: float) -> "Vector": ...
    def __rtruediv__(self, other: float) -> "Vector": ...


Lanes = Vector | float
Number = TypeVar("Number", float, Vector)


class VectorType(types.Type):  # type: ignore[misc]
    pass


VECTOR = VectorType("Vector")
extending.register_model(VectorType)(
    lambda manager, kind: extending.models.PrimitiveModel(manager, kind, DOUBLES)
)


def _shuffle(b: Any, left: Any, right: Any, *lanes: int) -> Any:
    return b.shuffle_vector(left, right, ir.Constant(ir.VectorType(LANE, WIDTH), lanes))


def _call(b: Any, name: str, *values: Any, returns: Any = DOUBLES) -> Any:
    signature = ir.FunctionType(returns, [value.type for value in values])
    return b.call(cgutils.get_or_insert_function(b.module, signature, f"llvm.{name}"), values)


def _widen(context: Any, b: Any, kind: Any, value: Any) -> Any:
    if kind == VECTOR:
        return value
    one = b.insert_element(DOUBLES(None), context.cast(b, value, kind, types.float64), LANE(0))
    return _shuffle(b, one, one, 0, 0, 0, 0)


def _lanewise(emit: Any, returns: Any = VECTOR) -> Callable[[F], F]:
    """A primitive whose arguments, vectors or numbers, reach ``emit`` as vectors."""

    def generate(context: Any, b: Any, kinds: Any, *values: Any) -> Any:
        return emit(b, *(_widen(context, b, *pair) for pair in zip(kinds, values, strict=True)))

    return primitive(returns, generate)


def _place(context: Any, b: Any, kinds: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kinds[0])(context, b, array).data
    index = context.cast(b, index, kinds[1], types.int64)
    return b.bitcast(b.gep(data, [index]), DOUBLES.as_pointer())


def _store(context: Any, b: Any, kinds: Any, array: Any, index: Any, value: Any) -> Any:
    b.store(value, _place(context, b, kinds, array, index), align=8)
    return context.get_dummy_value()


def _prefetch(context: Any, b: Any, kinds: Any, array: Any, index: Any) -> Any:
    place = b.bitcast(_place(context, b, kinds, array, index), cgutils.voidptr_t)
    _call(b, "prefetch.p0", place, LANE(0), LANE(3), LANE(1), returns=ir.VoidType())
    return context.get_dummy_value()


def _larger(b: Any, x: Any, y: Any) -> Any:
    return b.select(b.fcmp_ordered(">", x, y), x, y)


def _fold(b: Any, combine: Any, x: Any) -> Any:
    x = combine(b, x, _shuffle(b, x, x, 2, 3, 0, 1))
    return b.extract_element(combine(b, x, _shuffle(b, x, x, 1, 0, 3, 2)), LANE(0))


def _totals(b: Any, w: Any, x: Any, y: Any, z: Any) -> Any:
    wx = b.fadd(_shuffle(b, w, x, 0, 4, 2, 6), _shuffle(b, w, x, 1, 5, 3, 7))
    yz = b.fadd(_shuffle(b, y, z, 0, 4, 2, 6), _shuffle(b, y, z, 1, 5, 3, 7))
    return b.fadd(_shuffle(b, wx, yz, 0, 1, 6, 7), _shuffle(b, wx, yz, 2, 3, 4, 5))


def _mask(b: Any, x: Any, y: Any) -> Any:
    return b.zext(b.bitcast(b.fcmp_ordered(">=", x, y), ir.IntType(WIDTH)), WORD)


def _shift_to_exponent(b: Any, x: Any) -> Any:
    words = ir.VectorType(WORD, WIDTH)
    return b.bitcast(b.shl(b.bitcast(x, words), words([52] * WIDTH)), DOUBLES)


def _expect(context: Any, b: Any, kinds: Any, condition: Any) -> Any:
    return _call(b, "expect.i1", condition, cgutils.true_bit, returns=condition.type)


def _opaque(context: Any, b: Any, kinds: Any, value: Any) -> Any:
    return b.asm(ir.FunctionType(WORD, [WORD]), "", "=r,0", [value], side_effect=True)


# fmt: off
@primitive(VECTOR, lambda c, b, kinds, *where: b.load(_place(c, b, kinds, *where), align=8))
def load(array: Floats, index: int) -> Vector: """``array.flat[index : index + 4]``"""
@primitive(types.none, _store)
def store(array: Floats, index: int, value: Vector) -> None: """The inverse of `load`."""
@primitive(types.none, _prefetch)
def prefetch(array: Floats, index: int) -> None: """Hint at a later load; any index is safe."""
@primitive(types.float64, lambda c, b, kinds, x, index: b.extract_element(x, index))
def lane(x: Vector, index: int) -> float: """One of the four."""
@_lanewise(lambda b, x: x)
def splat(x: float) -> Vector: """Four copies."""
@_lanewise(lambda b, *xyz: _call(b, "fmuladd.v4f64", *xyz))
def fma(x: Lanes, y: Lanes, z: Lanes) -> Vector: """``x * y + z``"""
@_lanewise(lambda b, x: _call(b, "sqrt.v4f64", x))
def sqrt(x: Vector) -> Vector: """Each lane's square root."""
@_lanewise(_larger)
def maximum(x: Vector, y: Lanes) -> Vector: """The larger in each lane."""
@_lanewise(lambda b, x, y: b.select(b.fcmp_ordered("<", x, y), x, y))
def minimum(x: Vector, y: Lanes) -> Vector: """The smaller in each lane."""
@_lanewise(lambda b, x, y, *choices: b.select(b.fcmp_ordered(">=", x, y), *choices))
def if_at_least(x: Vector, y: float, yes: Lanes, no: Lanes) -> Vector: """As np.where."""
@_lanewise(_mask, types.int64)
def at_least(x: Vector, y: Lanes) -> int: """A bit for each lane where x >= y."""
@_lanewise(lambda b, x: _fold(b, ir.IRBuilder.fadd, x), types.float64)
def total(x: Vector) -> float: """The sum of the lanes."""
@_lanewise(lambda b, x: _fold(b, _larger, x), types.float64)
def top(x: Vector) -> float: """The largest lane."""
@_lanewise(_totals)
def totals(w: Vector, x: Vector, y: Vector, z: Vector) -> Vector: """Four sums at once."""
@_lanewise(_shift_to_exponent)
def shift_to_exponent(x: Vector) -> Vector: """Move each lane's lowest bits into its exponent."""
@primitive(types.int64, lambda c, b, kinds, mask: b.ctpop(mask))
def count_bits(mask: int) -> int: """How many bits are set."""
@primitive(types.int64, lambda c, b, kinds, mask: b.cttz(mask, cgutils.false_bit))
def lowest_bit(mask: int) -> int: """The position of the lowest bit that is set."""
@primitive(types.int64, _opaque)
def opaque(value: int) -> int: """The same value, through no instruction that can be moved."""
@primitive(types.boolean, _expect)
def likely(condition: bool) -> bool: """The same value; the code for False is put out of the way."""
# fmt: on


def _define_operator(symbol: Any, instruction: Any) -> None:
    def generate(context: Any, b: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return instruction(b, *(_widen(context, b, *pair) for pair in pairs))

    extending.type_callable(symbol)(lambda _: lambda x, y: VECTOR if VECTOR in (x, y) else None)
    for pair in (VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType):
        extending.lower_builtin(symbol, *pair)(generate)


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define_operator(getattr(operator, _name), getattr(ir.IRBuilder, _code))
    _define_operator(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _code))
