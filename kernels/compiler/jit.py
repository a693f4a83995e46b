"""The compiler's options, and the ways to write a function for kernels to call."""

import functools
import inspect
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from numba import extending, types

from .pipeline import Inlined

F = TypeVar("F", bound=Callable[..., Any])

# Division by zero gives inf or nan, as in NumPy. No fastmath: it would reorder sums, and with them
# exact ties. Loops that matter are written over `Vector`s instead.
OPTIONS: dict[str, Any] = {
    "error_model": "numpy",
    "forceinline": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "pipeline_class": Inlined,
}


_registered: weakref.WeakSet[Callable[..., Any]] = weakref.WeakSet()


def kernel(function: F, **options: Any) -> F:
    """Let compiled code call ``function``, inlined."""
    if function not in _registered:
        _registered.add(function)
        register = extending.overload(function, jit_options=OPTIONS | options, strict=False)
        register(returning(function))
    return function


def returning(function: Any) -> Any:
    """What Numba asks for a function's implementation, whatever the types."""

    @functools.wraps(function)
    def choose(*args: Any, **keywords: Any) -> Any:
        return function

    return choose


def primitive(returns: Any, emit: Callable[..., Any]) -> Callable[[F], F]:
    """Compile calls of the decorated stub to ``emit(context, builder, types, *values)``.

    ``returns`` is the result's type, or a function from the arguments' types to it.
    """

    def decorate(stub: F) -> F:
        def result(*arguments: Any) -> Any:
            return returns(*arguments) if inspect.isfunction(returns) else returns

        result.__signature__ = inspect.signature(stub)  # type: ignore[attr-defined]
        extending.type_callable(stub)(lambda _: result)
        extending.lower_builtin(stub, types.VarArg(types.Any))(
            lambda context, builder, signature, values: emit(
                context, builder, signature.args, *values
            )
        )
        return stub

    return decorate


def plain(value: Any) -> Any:
    """The Python function behind one that a user has given to Numba; anything else as it is."""
    return value.py_func if extending.is_jitted(value) else value
