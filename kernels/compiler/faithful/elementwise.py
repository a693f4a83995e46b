"""Element-wise operations on arrays, with small results kept on the stack.

Each operation is a loop of its own. Where sizes are fixed, LLVM merges them all into registers.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.np import arrayobj

from .arithmetic import Arithmetic

ROOM = 512  # elements; a larger result goes on the heap
_WORD = ir.IntType(64)


class Operand(NamedTuple):
    kind: Any  # of an array or a number
    value: Any

    @property
    def element(self) -> Any:
        return types.unliteral(getattr(self.kind, "dtype", self.kind))


Formula = Callable[..., Operand]  # from an element of each operand to one of the result


class Elementwise(Arithmetic):
    def calling(self, function: Any) -> Formula:
        def formula(*elements: Operand) -> Operand:
            typing = self.context.typing_context
            kind = typing.resolve_value_type(function)
            signature = typing.resolve_function_type(kind, [each.kind for each in elements], {})
            values = [self.cast(*pair) for pair in zip(elements, signature.args, strict=True)]
            result = self.context.get_function(kind, signature)(self.builder, values)
            return Operand(signature.return_type, result)

        return formula

    def where(self, result: Any) -> Formula:
        def formula(condition: Operand, *choices: Operand) -> Operand:
            holds = self.context.is_true(self.builder, *condition)
            values = (self.cast(choice, result) for choice in choices)
            return Operand(result, self.builder.select(holds, *values))

        return formula

    def cast(self, operand: Operand, kind: Any) -> Any:
        return self.context.cast(self.builder, operand.value, operand.kind, kind)

    def evaluate(
        self, formula: Formula, operands: Sequence[Operand], kind: Any, on_stack: bool
    ) -> Operand:
        """A new array, in the shape to which the operands broadcast."""
        shape = [_WORD(1)] * kind.ndim
        for sizes in map(self.shape, operands):
            for axis, size in enumerate(sizes, kind.ndim - len(sizes)):
                shape[axis] = self.builder.select(self._is(size, _WORD(1)), shape[axis], size)
        result = Operand(kind, self._allot(kind, shape, on_stack))
        self.fill(result, formula, operands)
        return result

    def fill(self, target: Operand, formula: Formula, operands: Sequence[Operand]) -> None:
        builder, shape = self.builder, self.shape(target)
        arrays = [each for each in (target, *operands) if isinstance(each.kind, types.Array)]
        are_alike = cgutils.true_bit
        for sizes in map(self.shape, arrays[1:]):
            for size, wanted in zip(sizes[::-1], shape[::-1], strict=False):
                fits = builder.or_(self._is(size, wanted), self._is(size, _WORD(1)))
                self.fail_if(builder.not_(fits), ValueError, "the arrays' shapes do not match")
                are_alike = builder.and_(are_alike, self._is(size, wanted))

        def write(locate: Callable[[Operand], Any]) -> None:
            elements = (
                Operand(
                    each.element, arrayobj.load_item(self.context, builder, each.kind, locate(each))
                )
                if isinstance(each.kind, types.Array)
                else each
                for each in operands
            )
            value = self.cast(formula(*elements), target.element)
            arrayobj.store_item(self.context, builder, target.kind, value, locate(target))

        is_flat = all((a.kind.layout, a.kind.ndim) == ("C", len(shape)) for a in arrays)
        with builder.if_else(are_alike if is_flat else cgutils.false_bit, likely=True) as (
            flat,
            nested,
        ):
            with flat, cgutils.for_range(builder, self._array(target).nitems) as loop:
                write(
                    lambda array: builder.gep(self._array(array).data, [loop.index], inbounds=True)
                )
            with nested, cgutils.loop_nest(builder, shape, _WORD) as indices:
                write(lambda array: self._broadcast_place(array, indices))

    def shape(self, operand: Operand) -> list[Any]:
        if not isinstance(operand.kind, types.Array):
            return []
        return list(cgutils.unpack_tuple(self.builder, self._array(operand).shape))

    def require_same_shape(self, one: Operand, other: Operand, message: str) -> None:
        for sizes in zip(self.shape(one), self.shape(other), strict=True):
            self.fail_if(self.builder.not_(self._is(*sizes)), ValueError, message)

    def _broadcast_place(self, array: Operand, indices: Sequence[Any]) -> Any:
        shape = self.shape(array)
        places = [
            self.builder.select(self._is(size, _WORD(1)), _WORD(0), index)
            for size, index in zip(shape, indices[len(indices) - len(shape) :], strict=True)
        ]
        return cgutils.get_item_pointer(
            self.context, self.builder, array.kind, self._array(array), places
        )

    def _allot(self, kind: Any, shape: list[Any], on_stack: bool) -> Any:
        context, builder = self.context, self.builder
        if not on_stack:
            return arrayobj._empty_nd_impl(context, builder, kind, shape)._getvalue()
        element = context.get_data_type(kind.dtype)
        strides = [_WORD(context.get_abi_sizeof(element))]
        for size in shape[:0:-1]:
            strides.insert(0, builder.mul(strides[0], size))
        array = context.make_array(kind)(context, builder)
        sizes = {"shape": shape, "strides": strides, "itemsize": strides[-1]}
        is_small = builder.icmp_unsigned("<=", functools.reduce(builder.mul, shape), _WORD(ROOM))
        with builder.if_else(is_small, likely=True) as (small, large):
            with small:
                with builder.goto_entry_block():
                    room = builder.alloca(ir.ArrayType(element, ROOM))
                data = builder.bitcast(room, element.as_pointer())
                context.populate_array(array, data=data, meminfo=None, **sizes)
            with large:
                array._setvalue(self._allot(kind, shape, on_stack=False))
        # The sizes are the same either way, and LLVM should not have to find that out.
        context.populate_array(array, data=array.data, meminfo=array.meminfo, **sizes)
        return array._getvalue()

    def _array(self, operand: Operand) -> Any:
        return self.context.make_array(operand.kind)(self.context, self.builder, operand.value)

    def _is(self, x: Any, y: Any) -> Any:
        return self.builder.icmp_signed("==", x, y)
