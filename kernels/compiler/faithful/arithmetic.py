"""Arithmetic on numbers that gives Python's value, or raises."""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

_REAL, _WORD = ir.DoubleType(), ir.IntType(64)
_TOO_LARGE = OverflowError, "a whole number is beyond 64 bits; use floats"
_OVERFLOWING = {
    operator.add: ir.IRBuilder.sadd_with_overflow,
    operator.sub: ir.IRBuilder.ssub_with_overflow,
    operator.mul: ir.IRBuilder.smul_with_overflow,
}


class Arithmetic:
    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def fail_if(self, condition: Any, error: type[Exception], message: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.context.call_conv.return_user_exc(self.builder, error, (message,))

    def of_wholes(self, op: Any, x: Any, y: Any) -> Any:
        """The result, or None where Numba's is right once these checks have passed."""
        builder, zero = self.builder, _WORD(0)
        if op in _OVERFLOWING:
            result, overflows = cgutils.unpack_tuple(builder, _OVERFLOWING[op](builder, x, y))
            self.fail_if(overflows, *_TOO_LARGE)
            return result
        if op in (operator.floordiv, operator.mod):
            self.fail_if(builder.icmp_signed("==", y, zero), ZeroDivisionError, "division by zero")
        elif op is operator.pow:
            fraction = "a negative power is used as a whole number"
            self.fail_if(builder.icmp_signed("<", y, zero), ValueError, fraction)
            self.require_whole_range(self._pow(builder.sitofp(x, _REAL), builder.sitofp(y, _REAL)))
        elif op in (operator.lshift, operator.rshift):
            self.fail_if(builder.icmp_signed("<", y, zero), ValueError, "negative shift count")
            y = builder.select(builder.icmp_signed("<", y, _WORD(63)), y, _WORD(63))
            if op is operator.rshift:
                return builder.ashr(x, y)
            result = builder.shl(x, y)
            self.fail_if(builder.icmp_signed("!=", builder.ashr(result, y), x), *_TOO_LARGE)
            return result
        return None

    def of_reals(self, op: Any, x: Any, y: Any, raises: bool) -> Any:
        """As `of_wholes`. Python's floats raise where NumPy's give inf or NaN."""
        if op is operator.pow:
            result = self._pow(x, y)
            if raises:
                self.require_defined("the power", result, x, y)
            return result
        if op is operator.mod:
            self.require_exact(x)
        if raises and op in (operator.truediv, operator.floordiv, operator.mod):
            is_zero = self.builder.fcmp_ordered("==", y, _REAL(0))
            self.fail_if(is_zero, ZeroDivisionError, "division by zero")
        return None

    def require_defined(self, what: str, result: Any, *arguments: Any) -> None:
        with cgutils.if_unlikely(self.builder, self.builder.not_(self._is_below(result, "inf"))):
            were_finite = cgutils.true_bit
            for argument in arguments:
                were_finite = self.builder.and_(were_finite, self._is_below(argument, "inf"))
            self.fail_if(were_finite, ValueError, f"{what} is undefined or too large")

    def require_whole_range(self, x: Any) -> None:
        self.fail_if(self.builder.not_(self._is_below(x, 2**63)), *_TOO_LARGE)

    def require_exact(self, x: Any) -> None:
        """A float this large may be a power of whole numbers that has lost its last digits."""
        is_rounded = self.builder.and_(
            self.builder.not_(self._is_below(x, 2**53)), self._is_below(x, "inf")
        )
        self.fail_if(is_rounded, OverflowError, "a float beyond 2^53 is used as a whole number")

    def real(self, value: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, value, kind, types.float64)

    def _is_below(self, x: Any, size: float | str) -> Any:
        magnitude = self.builder.call(
            self.builder.module.declare_intrinsic("llvm.fabs", [_REAL]), [x]
        )
        return self.builder.fcmp_ordered("<", magnitude, _REAL(float(size)))

    def _pow(self, x: Any, y: Any) -> Any:
        return self.builder.call(self.builder.module.declare_intrinsic("llvm.pow", [_REAL]), [x, y])
