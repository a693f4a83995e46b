"""Turn a user's plain Python functions and classes into kernels."""

import contextlib
import dis
import inspect
import random
import re
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np
from numba.core.errors import NumbaError, UnsupportedBytecodeError
from numba.extending import is_jitted

from .errors import InputError
from .kernels.core.fingerprint import fingerprint, globals_in, is_library, names_in
from .kernels.core.jit import kernel
from .kernels.core.state import State
from .kernels.episodic.profit_sharing import Credit, Supplied

S = TypeVar("S", bound=State)
_classes: dict[tuple[type, str], Any] = {}
_GENERATORS = random.Random, np.random.RandomState, np.random.Generator
_GENERATOR_MAKERS = random.Random, np.random.RandomState, np.random.default_rng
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
    names = set(names_in(function.__code__))

    def compilable(value: Any, within: tuple[ModuleType, ...] = ()) -> Any:
        value = value.py_func if is_jitted(value) else value
        if isinstance(value, np.ndarray):
            return value.copy()
        if is_library(value) or any(value is module for module in within):
            return value
        if inspect.ismodule(value):
            module = ModuleType(value.__name__)
            for name in names & vars(value).keys():
                setattr(module, name, compilable(getattr(value, name), (*within, value)))
            return module
        if inspect.isfunction(value):
            return copies.get(value) or kernel(_snapshot(value, copies), boundscheck=True)
        return value

    refuse_unseeded_draws(function)
    namespace: dict[str, Any] = {"__name__": __name__}
    cells = tuple(type(cell)() for cell in function.__closure__ or ())
    copy = FunctionType(function.__code__, namespace, None, function.__defaults__, cells)
    copies[function] = copy
    for name in set(globals_in(function.__code__)) & function.__globals__.keys():
        namespace[name] = compilable(function.__globals__[name])
    for cell, original in zip(cells, function.__closure__ or (), strict=True):
        cell.cell_contents = compilable(original.cell_contents)
    return copy


def refuse_unseeded_draws(function: FunctionType, code: CodeType | None = None) -> None:
    """They would work, but the same run would then give other numbers each time."""
    code, value = code or function.__code__, None
    for step in dis.get_instructions(code):
        is_bare_call = step.opname in ("PRECALL", "CALL") and not step.arg
        if step.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(step.argval)
        elif step.opname in ("LOAD_ATTR", "LOAD_METHOD") and inspect.ismodule(value):
            value = getattr(value, step.argval, None)
        elif step.opname != "PUSH_NULL" and not is_bare_call:
            value = None
        is_unseeded = is_bare_call and any(value is maker for maker in _GENERATOR_MAKERS)
        if is_unseeded or isinstance(getattr(value, "__self__", value), _GENERATORS):
            raise InputError(
                f"{function.__qualname__} draws from a generator that the run's seed does not"
                " decide; use self.rng, in begin_run(self) for draws at the start of a run"
            )
    for inner in filter(inspect.iscode, code.co_consts):
        refuse_unseeded_draws(function, inner)
