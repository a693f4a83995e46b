"""Turn a user's plain Python functions and classes into kernels."""

import inspect
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, TypeVar

import numpy as np

from ..kernels.compiler.fingerprint import fingerprint, globals_in, is_library, names_in
from ..kernels.compiler.jit import kernel, plain
from ..kernels.compiler.state import State
from ..kernels.episodic.profit_sharing import Credit, Supplied
from .refusals import refuse_unseeded_draws

S = TypeVar("S", bound=State)
_classes: dict[tuple[type, str], Any] = {}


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


def _snapshot(function: FunctionType, copies: dict[Any, Any]) -> FunctionType:
    """Copy a function with the globals that it has now, and let it call the user's helpers."""
    names = set(names_in(function.__code__))

    def compilable(value: Any, within: tuple[ModuleType, ...] = ()) -> Any:
        value = plain(value)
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
