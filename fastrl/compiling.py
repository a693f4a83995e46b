"""Turn a user's plain Python functions and classes into kernels."""

import contextlib
import dis
import inspect
import itertools
import random
import re
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType
from typing import Any, TypeVar

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError

from .errors import InputError
from .kernels.core.fingerprint import fingerprint, is_library, names_in
from .kernels.core.jit import kernel
from .kernels.core.state import State
from .kernels.episodic.profit_sharing import Credit, Supplied

S = TypeVar("S", bound=State)
_classes: dict[tuple[type, str], Any] = {}
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator
_OURS = re.compile(r"(kernels|numba)[/\\].*\.py$|compiling\.py$")
# The lines with which Numba reports each caller on the way down to the cause.
_PREAMBLE = re.compile(
    r"Failed in nopython|No implementation of function Function\(<function|>>>|There are|- Of which"
    r"|Overload |With argument|Rejected as|(\w+Error: )?Failed in|- Resolution failure"
    r"|Internal error|\w+Error: *$"
)


def state_class(name: str, base: type[S], members: dict[str, Any]) -> type[S]:
    """A subclass of ``base`` with the user's methods, as their code and constants are now."""
    key = base, fingerprint(name, members)
    if key not in _classes:
        copies: dict[Any, Any] = {}
        body = {
            member: _snapshot(value, copies) if inspect.isfunction(value) else value
            for member, value in members.items()
        }
        _classes[key] = type(name, (base,), body | {"__module__": __name__})
    return _classes[key]  # type: ignore[no-any-return]


def credit_class(supplied: Callable[..., float]) -> type[Credit]:
    def function(self: Credit, t: int, reward: float, n: int) -> float:
        return supplied(t, reward, n)

    return state_class("credit", Supplied, {"function": function})


def require_arguments(function: Any, *names: str) -> None:
    function = getattr(function, "py_func", function)
    if not inspect.isfunction(function):
        raise InputError(f"{function!r} must be a plain function of ({', '.join(names)})")
    try:
        inspect.signature(function).bind(*names)
    except TypeError:
        raise InputError(f"{function.__qualname__} must take ({', '.join(names)})") from None


@contextlib.contextmanager
def explaining_failure() -> Iterator[None]:
    """Cut Numba's report on code that it cannot compile down to the cause and the user's line."""
    try:
        yield
    except (NumbaError, UnsupportedBytecodeError) as error:
        report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        lines = [line.strip() for line in report.splitlines()]
        causes = [line for line in lines if line and not _PREAMBLE.match(line)]
        places = re.findall(r'File "(.+?)", line (\d+):', report)
        own = [f" ({file}, line {line})" for file, line in places if not _OURS.search(file)]
        cause = re.sub(r"_[0-9a-f]{12}\b", "", causes[0])
        raise InputError(f"your code does not compile{''.join(own[:1])}: {cause}") from error


def _snapshot(function: FunctionType, copies: dict[Any, Any]) -> FunctionType:
    """Copy a function with the globals that it has now, and let it call the user's helpers."""

    def compilable(value: Any) -> Any:
        helper = getattr(value, "py_func", value)
        if not inspect.isfunction(helper) or is_library(helper):
            return value
        return copies.get(helper) or kernel(_snapshot(helper, copies), boundscheck=True)

    _refuse_global_randomness(function, function.__code__)
    namespace: dict[str, Any] = {"__name__": __name__}
    cells = tuple(type(cell)() for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, namespace, None, function.__defaults__, cells)
    copies[function] = copy
    for name in set(names_in(function.__code__)) & function.__globals__.keys():
        namespace[name] = compilable(function.__globals__[name])
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = compilable(original.cell_contents)
    return copy


def _refuse_global_randomness(function: FunctionType, code: CodeType) -> None:
    """It would compile, but no seed would decide its draws."""
    for first, second in itertools.pairwise(dis.get_instructions(code)):
        if first.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(first.argval)
            value = np.random if value is np and second.argval == "random" else value
            owner = getattr(value, "__self__", value)
            if value is np.random or value is random or isinstance(owner, _GENERATORS):
                raise InputError(
                    f"{function.__qualname__} draws from a generator that the run's seed does not"
                    " decide; use self.rng.uniform(), .below(n), .normal() or .gamma(shape)"
                )
    for inner in filter(inspect.iscode, code.co_consts):
        _refuse_global_randomness(function, inner)
