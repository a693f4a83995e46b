"""Operations that work alike on numbers, on vectors and on formulas over whole arrays."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

from .jit import F, primitive
from .processor import BEST_WIDTH

DOUBLE, WORD, LANE = ir.DoubleType(), ir.IntType(64), ir.IntType(32)

# How each is emitted, given doubles or vectors of them, all of one size.
OPERATIONS: dict[Any, Callable[..., Any]] = {}


class Elementwise(types.Type):  # type: ignore[misc]
    held_as: Any


class VectorType(Elementwise):
    """Kept in pieces that suit the processor."""

    def __init__(self, size: int) -> None:
        self.size, self.piece = size, ir.VectorType(DOUBLE, min(size, BEST_WIDTH))
        self.held_as = ir.ArrayType(self.piece, size // self.piece.count)
        super().__init__(f"Vector{size}")


class FormulaType(Elementwise):
    """An operation with its operands. With no operation, an array's address, length and count."""

    def __init__(self, operation: Any = None, operands: Sequence[Any] = ()) -> None:
        self.operation = operation
        self.operands = [x if isinstance(x, FormulaType) else types.float64 for x in operands]
        parts = [getattr(x, "held_as", DOUBLE) for x in self.operands]
        self.held_as = ir.LiteralStructType(parts or [DOUBLE.as_pointer(), WORD, WORD])
        super().__init__(f"{getattr(operation, '__name__', 'Array')}{self.operands}")


for _kind in VectorType, FormulaType:
    extending.register_model(_kind)(
        lambda manager, kind: extending.models.PrimitiveModel(manager, kind, kind.held_as)
    )


def shuffle(b: Any, left: Any, right: Any, lanes: Sequence[int]) -> Any:
    return b.shuffle_vector(left, right, ir.Constant(ir.VectorType(LANE, len(lanes)), list(lanes)))


def copies(b: Any, value: Any, count: int) -> Any:
    one = b.insert_element(ir.VectorType(value.type, count)(None), value, LANE(0))
    return shuffle(b, one, one, [0] * count)


def intrinsic(b: Any, name: str, *values: Any, returns: Any = None) -> Any:
    """Call LLVM's function of this name: that for doubles, unless it ``returns`` another type."""
    kind = values[0].type
    if returns is None:
        name += f".v{kind.count}f64" if isinstance(kind, ir.VectorType) else ".f64"
    signature = ir.FunctionType(returns or kind, [value.type for value in values])
    return b.call(cgutils.get_or_insert_function(b.module, signature, f"llvm.{name}"), values)


def pieces(context: Any, b: Any, kind: Any, value: Any, of: VectorType) -> list[Any]:
    """Those of a vector. A number stands for copies of itself."""
    if isinstance(kind, VectorType):
        return [b.extract_value(value, i) for i in range(of.held_as.count)]
    number = context.cast(b, value, kind, types.float64)
    return [copies(b, number, of.piece.count)] * int(of.held_as.count)


def _result(operation: Any, *kinds: Any) -> Any:
    if any(isinstance(kind, FormulaType) for kind in kinds):
        return FormulaType(operation, kinds)
    (vector,) = {kind for kind in kinds if isinstance(kind, VectorType)} or {types.float64}
    return vector


def _apply(operation: Any, context: Any, b: Any, kinds: Any, values: Any) -> Any:
    result, given = _result(operation, *kinds), list(zip(kinds, values, strict=True))
    if isinstance(result, VectorType):
        columns = zip(*(pieces(context, b, *pair, result) for pair in given), strict=True)
        return cgutils.pack_array(b, [OPERATIONS[operation](b, *column) for column in columns])
    operands = [
        value if isinstance(kind, FormulaType) else context.cast(b, value, kind, types.float64)
        for kind, value in given
    ]
    if isinstance(result, FormulaType):
        return cgutils.pack_struct(b, operands)
    return OPERATIONS[operation](b, *operands)


def elementwise(emit: Callable[..., Any]) -> Callable[[F], F]:
    """Make the decorated stub such an operation."""

    def decorate(stub: F) -> F:
        OPERATIONS[stub] = emit
        return primitive(
            lambda *kinds: _result(stub, *kinds),
            lambda context, b, kinds, *values: _apply(stub, context, b, kinds, values),
        )(stub)

    return decorate


def _define_operator(symbol: Any, operation: Any) -> None:
    def result(x: Any, y: Any) -> Any:
        is_ours = isinstance(x, Elementwise) or isinstance(y, Elementwise)
        return _result(operation, x, y) if is_ours else None

    extending.type_callable(symbol)(lambda _: result)
    for pair in (Elementwise,) * 2, (Elementwise, types.Number), (types.Number, Elementwise):
        extending.lower_builtin(symbol, *pair)(
            lambda context, b, signature, values: _apply(
                operation, context, b, signature.args, values
            )
        )


for _name, _code in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _operation = getattr(operator, _name)
    OPERATIONS[_operation] = getattr(ir.IRBuilder, _code)
    _define_operator(_operation, _operation)
    _define_operator(getattr(operator, f"i{_name}"), _operation)
