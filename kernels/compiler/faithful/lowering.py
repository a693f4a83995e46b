"""Emit a user's function: checked arithmetic, arrays on the stack, and errors with their line."""

import contextlib
import functools
import math
import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from llvmlite import ir as llvm
from numba import types
from numba.core import callconv, ir, lowering
from numba.core.typing import npydecl

from ..failures import place_of
from ..state_type import StateType
from .editing import op_of, operator_of
from .elementwise import Elementwise, Formula, Operand
from .extremes import EXTREMES
from .flow import FRESH, Flow
from .rebinding import is_update_in_place
from .stopping import Watch

_NUMBER = types.Integer, types.Float, types.Boolean
_UFUNCS = npydecl.NumpyRulesArrayOperator._op_map | npydecl.NumpyRulesUnaryArrayOperator._op_map
_TO_WHOLE = int, round, math.floor, math.ceil, math.trunc


class FaithfulLower(lowering.Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        plain: type = type(self.context)
        self.context.__class__ = _naming_places(plain)
        self.flow = Flow(self.func_ir, self.fndesc.typemap)
        self.watches: dict[int, Watch] = {}

    @property
    def emit(self) -> Elementwise:
        return Elementwise(self.context, self.builder)

    def pre_block(self, block: Any) -> None:
        super().pre_block(block)
        self.builder.place = place_of(block.loc)
        [label] = [label for label, each in self.blocks.items() if each is block]
        for header, loop in self.flow.graph.loops().items():
            if not any(self.blocks[header].find_exprs("iternext")):
                if header not in self.watches:
                    self.watches[header] = Watch(self.context, self.builder)
                if label == header:
                    self.watches[header].count()
                elif label in loop.entries:
                    self.watches[header].reset()

    def lower_inst(self, statement: Any) -> None:
        self.builder.place, self.statement = place_of(statement.loc), statement
        if isinstance(statement, ir.SetAttr) and isinstance(
            self._kind(statement.target), StateType
        ):
            kind = self.fndesc.calltypes[statement].args[1]
            if isinstance(kind, types.Array):
                return self._copy_in(statement, kind)
        if isinstance(statement, ir.SetItem | ir.StaticSetItem):
            index = statement.index if isinstance(statement, ir.SetItem) else statement.index_var
            if index is not None and self._set_part(statement.target, index, statement.value):
                return None
        super().lower_inst(statement)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        op = op_of(expression)
        if op in ("getitem", "static_getitem"):
            index = expression.index if op == "getitem" else expression.index_var
            if (place := self._flat_index(expression.value, index)) is not None:
                flat = self._operand(expression.value)
                return self.emit.cast(self._call(operator.getitem, flat, place), kind)
        elif isinstance(kind, types.Array):
            if (result := self._of_arrays(kind, expression)) is not None:
                return self.emit.cast(result, kind)
        elif op in ("binop", "inplace_binop"):
            if (result := self._of_numbers(expression)) is not None:
                return self.emit.cast(result, kind)
        elif op == "call":
            return self._extreme(expression) or self._checked_call(kind, expression)
        return super().lower_expr(kind, expression)

    def _of_numbers(self, expression: Any) -> Operand | None:
        signature, emit = self.fndesc.calltypes[expression], self.emit
        variables = expression.lhs, expression.rhs
        if not all(isinstance(self._kind(variable), _NUMBER) for variable in variables):
            return None
        op, result = operator_of(expression), signature.return_type
        if result not in (types.int64, types.float64):
            return None
        x, y = (emit.cast(self._operand(variable), result) for variable in variables)
        if result == types.int64:
            value = emit.of_wholes(op, x, y)
        else:
            value = emit.of_reals(op, x, y, all(map(self.flow.is_python_number, variables)))
        return None if value is None else Operand(result, value)

    def _extreme(self, call: Any) -> Any:
        callee = self.flow.callee(call)
        given = [call.func, *call.args] if isinstance(callee, str) else call.args
        if callee not in EXTREMES or len(given) != 1 or call.kws or call.vararg:
            return None
        kind = self._kind(given[0])
        kind = getattr(kind, "this", kind)  # A bound method's value is that of its array.
        if not (isinstance(kind, types.Array) and (kind.ndim, kind.dtype) == (1, types.float64)):
            return None
        array = Operand(kind, self.loadvar(given[0].name))
        [size] = self.emit.shape(array)
        is_empty = self.builder.icmp_signed("==", size, size.type(0))
        self.emit.fail_if(is_empty, ValueError, "an empty array has no max or min")
        return self._call(EXTREMES[callee], array).value

    def _checked_call(self, kind: Any, call: Any) -> Any:
        callee, emit = self.flow.callee(call), self.emit
        numbers = [
            emit.real(self.loadvar(a.name), self._kind(a))
            for a in call.args
            if isinstance(self._kind(a), _NUMBER)
        ]
        makes_whole = isinstance(kind, types.Integer) and any(callee is f for f in _TO_WHOLE)
        if makes_whole and isinstance(self._kind(call.args[0]), types.Float):
            emit.require_whole_range(numbers[0])
            emit.require_exact(numbers[0])
        result = super().lower_expr(kind, call)
        if getattr(callee, "__module__", None) == "math" and kind == types.float64:
            emit.require_defined(f"math.{callee.__name__}", result, *numbers)
        return result

    def _of_arrays(self, kind: Any, expression: Any) -> Operand | None:
        op, emit = op_of(expression), self.emit
        if op in ("binop", "inplace_binop", "unary"):
            name = _UFUNCS.get(operator_of(expression))
            function = getattr(np, name) if name else None
            variables = [expression.value] if op == "unary" else [expression.lhs, expression.rhs]
        elif op == "call" and not expression.kws and not expression.vararg:
            function, variables = self.flow.callee(expression), expression.args
        else:
            return None
        if isinstance(function, np.ufunc) and (function.nout, function.nargs) == (
            1,
            len(variables),
        ):
            return self._into(function, *variables)
        is_where = function is np.where and len(variables) == 3
        is_ufunc = isinstance(function, np.ufunc) and (function.nin, function.nout) == (
            len(variables),
            1,
        )
        kind = self.fndesc.calltypes[expression].return_type
        if not (is_where or is_ufunc) or not all(map(self._is_numeric, variables)) or not kind.ndim:
            return None
        formula = emit.where(kind.dtype) if is_where else emit.calling(function)
        if op == "inplace_binop" and isinstance(self._kind(expression.lhs), types.Array):
            target = self._operand(expression.lhs)
            self._write(target, formula, expression.rhs, target)
            self.incref(*target)
            return target
        if kind.layout != "C":
            return None
        operands = list(map(self._operand, variables))
        return emit.evaluate(formula, operands, kind, self.flow.stays_in_step(self.statement))

    def _into(self, ufunc: Any, *variables: Any) -> Operand | None:
        """Emit a ufunc whose last argument is its output."""
        if not all(map(self._is_numeric, variables)):
            return None
        *given, out = variables
        target = self._operand(out)
        with self._apart(*given) as operands:
            self.emit.fill(target, self.emit.calling(ufunc), operands)
        self.incref(*target)
        return target

    def _set_part(self, array: Any, index: Any, value: Any) -> bool:
        """Emit ``array[index] = value``, unless Numba's way is right."""
        if (place := self._flat_index(array, index)) is not None:
            self._call(operator.setitem, self._operand(array), place, self._operand(value))
            return True
        kind, where = self._kind(array), self._kind(index)
        parts = list(where) if isinstance(where, types.BaseTuple) else [where]
        if not (isinstance(kind, types.Array) and self._is_numeric(value)):
            return False
        if not all(isinstance(part, types.Integer | types.SliceType) for part in parts):
            with self._apart(index, value) as operands:
                self._call(operator.setitem, self._operand(array), *operands)
            return True
        axes = kind.ndim - sum(isinstance(part, types.Integer) for part in parts)
        if not axes or axes < getattr(self._kind(value), "ndim", 0):
            return False
        view = self._call(operator.getitem, self._operand(array), self._operand(index))
        self._write(view, lambda element: element, value)
        self.decref(*view)
        return True

    def _copy_in(self, write: Any, kind: Any) -> None:
        if not is_update_in_place(write, self.flow.defined):
            owner = self._operand(write.target)
            read = self.context.get_getattr(owner.kind, write.attr)
            array = Operand(kind, read(self.context, self.builder, *owner, write.attr))
            message = f"self.{write.attr} is given an array of another shape"
            self.emit.require_same_shape(array, self._operand(write.value), message)
            self._write(array, lambda element: element, write.value)

    def _write(self, target: Operand, formula: Formula, given: Any, *others: Operand) -> None:
        with self._apart(given) as sources:
            self.emit.fill(target, formula, [*others, *sources])

    @contextlib.contextmanager
    def _apart(self, *variables: Any) -> Iterator[list[Operand]]:
        """What a write reads. As in NumPy, an array that may overlap its target is copied first."""
        operands, copies = [], []
        for variable in variables:
            operand = self._operand(variable)
            if getattr(operand.kind, "ndim", 0) and not self._is_unshared(variable):
                kind = operand.kind.copy(layout="C", readonly=False)
                operand = self.emit.evaluate(lambda item: item, [operand], kind, on_stack=True)
                copies.append(operand)
            operands.append(operand)
        yield operands
        for copy in copies:
            self.decref(*copy)

    def _is_unshared(self, variable: Any) -> bool:
        is_new = all(map(self.flow.is_new, self.flow.defined[variable.name]))
        return bool(variable.is_temp) and is_new and self.flow.origins(variable) == {FRESH}

    def _flat_index(self, holder: Any, index: Any) -> Operand | None:
        """Numba neither checks an index into ``.flat``, nor counts one from the end."""
        if not isinstance(self._kind(holder), types.NumpyFlatType) or index is None:
            return None
        builder, size = self.builder, self._call(len, self._operand(holder)).value
        place = self.emit.cast(self._operand(index), types.int64)
        is_negative = builder.icmp_signed("<", place, llvm.IntType(64)(0))
        place = builder.select(is_negative, builder.add(place, size), place)
        is_outside = builder.icmp_unsigned(">=", place, size)
        self.emit.fail_if(is_outside, IndexError, "index is out of bounds")
        return Operand(types.int64, place)

    def _call(self, function: Any, *operands: Operand) -> Operand:
        return self.emit.calling(function)(*operands)

    def _kind(self, variable: Any) -> Any:
        return self.typeof(variable.name)

    def _operand(self, variable: Any) -> Operand:
        return Operand(self._kind(variable), self.loadvar(variable.name))

    def _is_numeric(self, variable: Any) -> bool:
        kind = self._kind(variable)
        if isinstance(kind, types.Array):
            return kind.ndim > 0 and isinstance(kind.dtype, _NUMBER)
        return isinstance(kind, _NUMBER)


class _PlacingErrors(callconv.CPUCallConv):  # type: ignore[misc]
    def set_static_user_exc(self, builder: Any, exc: Any, exc_args: Any = None, **rest: Any) -> Any:
        if exc is not None and (place := getattr(builder, "place", None)):
            exc_args = (" ".join([*map(str, exc_args or ()), f"({place})"]),)
        return super().set_static_user_exc(builder, exc, exc_args, **rest)


@functools.cache
def _naming_places(context: type) -> type:
    return type(context.__name__, (context,), {"call_conv": property(_PlacingErrors)})
