"""Copies of users' functions that hold all they read, as it is now.

Later changes cannot reach a copy, and it goes to a cluster whole, naming no module.
"""

import dis
import enum
import inspect
from collections.abc import Iterable
from pathlib import Path
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, cast

import numpy as np

from ..kernels.compiler.fingerprint import is_library, is_own, names_in, read_by
from ..kernels.compiler.jit import plain
from ..settings.declared import Declared
from .refusals import refuse_unseeded_draws
from .sources import as_written, with_inner


class Snapshots:
    def __init__(self, cls: type = object) -> None:
        """``cls`` is the class through whose parents ``super()`` goes."""
        self._parents = cls.__mro__
        self._copies: dict[FunctionType, FunctionType] = {}
        self._arrays: dict[int, Any] = {}
        self.of_ours: list[FunctionType] = []  # which they call, and which are not copied

    def function(self, function: FunctionType) -> FunctionType:
        if function in self._copies:
            return self._copies[function]
        refuse_unseeded_draws(function)
        code, read = function.__code__, read_by(function)
        names, namespace = set(names_in(code)), cast("dict[str, Any]", {"__name__": "your code"})
        cells = tuple(CellType() for _ in code.co_freevars)
        self._copies[function] = copy = FunctionType(code, namespace, None, None, cells)
        copy.__defaults__ = self._value(function.__defaults__, names)
        copy.__kwdefaults__, vars(copy)["written"] = function.__kwdefaults__, as_written(code)
        owner = read.pop("__class__", None)
        copied = {name: self._value(value, names) for name, value in read.items()}
        if owner is not None:
            later = (
                self._parents[self._parents.index(owner) + 1 :] if owner in self._parents else ()
            )
            copied["__class__"] = copied["super"] = self._holder(owner, later, names)
        for name, cell in zip(code.co_freevars, cells, strict=True):
            cell.cell_contents = copied.pop(name)
        namespace.update(copied)
        return copy

    @property
    def places(self) -> list[object]:
        """Where their lines are. Error messages depend on that, but results do not."""
        codes = (function.__code__ for function in self._copies)
        return [(Path(c.co_filename).name, c.co_firstlineno, c.co_linetable) for c in codes]

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for function in self._copies for name in names_in(function.__code__))

    @property
    def assigned(self) -> frozenset[str]:
        return assigned_in(function.__code__ for function in self._copies)

    @property
    def has_while_loop(self) -> bool:
        for code in with_inner(function.__code__ for function in self._copies):
            steps = {step.offset: step for step in dis.get_instructions(code)}
            targets = (steps[step.argval] for step in steps.values() if "BACKWARD" in step.opname)
            if any(target.opname != "FOR_ITER" for target in targets):
                return True
        return False

    def _value(self, value: Any, names: set[str], within: tuple[object, ...] = ()) -> Any:
        value = plain(value.__func__ if isinstance(value, staticmethod) else value)
        if isinstance(value, np.ndarray):
            if id(value) not in self._arrays:
                self._arrays[id(value)] = value, value.copy()
            return self._arrays[id(value)][1]
        if type(value) is tuple:
            return tuple(self._value(item, names, within) for item in value)
        if is_library(value) or any(value is outer for outer in within):
            return value
        if inspect.isfunction(value):
            if not str(value.__module__).startswith("fastrl."):
                return value if is_own(value) else self.function(value)
            self.of_ours.append(value)
        elif inspect.ismodule(value):
            return self._holder(value, (value,), names, within)
        elif isinstance(value, type) and (issubclass(value, Declared) or _is_namespace(value)):
            return self._holder(value, value.__mro__, names, within)
        return value

    def _holder(
        self, named: Any, holders: tuple[Any, ...], names: set[str], within: tuple[object, ...] = ()
    ) -> ModuleType:
        """A module, which Numba can look into, with those of the holders' names that are used."""
        module = ModuleType(f"{named.__name__} as read")
        for name in sorted(name for name in names if not name.startswith("__")):
            for holder in holders:
                if name in vars(holder):
                    setattr(module, name, self._value(vars(holder)[name], names, (*within, named)))
                    break
        return module


def assigned_in(codes: Iterable[CodeType]) -> frozenset[str]:
    """The names of the attributes to which they assign."""
    steps = (step for code in with_inner(codes) for step in dis.get_instructions(code))
    return frozenset(step.argval for step in steps if step.opname == "STORE_ATTR")


def _is_namespace(cls: type) -> bool:
    """Whether it can only be there for its attributes, as a class of constants is."""
    return type(cls) is type and not issubclass(cls, tuple | BaseException | enum.Enum)
