"""Run a user's ``setup``, as ordinary Python."""

import functools
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..kernels.adapters.methods import TabularMethods
from ..settings.declared import is_users


@functools.cache
def plain_class(cls: type) -> Any:
    """A subclass whose instances take attributes, as those of any class do."""
    methods = {"__setattr__": _assign, "__eq__": object.__eq__, "__hash__": object.__hash__}
    members = methods | {"__module__": cls.__module__, "__qualname__": cls.__qualname__}
    return type(cls.__name__, (cls,), members, has_parameters=False)


def _assign(self: Any, name: str, value: Any) -> None:
    if name == "weights" and isinstance(self, TabularMethods):
        self.weights[...] = value
    else:
        object.__setattr__(self, name, value)


class Unbuilt:
    """Stands for the parent during ``setup``, after which it is built."""

    def __init__(self, sizes: dict[str, int], make_table: Callable[[dict[str, int]], Any]) -> None:
        self.sizes, self._make_table = sizes, make_table

    def resize(self, **sizes: int) -> None:
        if not all(isinstance(size, int) and size >= 0 for size in sizes.values()):
            raise ValueError(f"the sizes must be whole numbers, not {sizes}")
        if self.sizes != self.sizes | sizes:
            self.sizes = self.sizes | sizes
            vars(self).pop("weights", None)

    @functools.cached_property
    def weights(self) -> Any:
        return self._make_table(self.sizes)

    def __getattr__(self, name: str) -> Any:
        if name in ("agent", "actions"):  # as `TabularMethods.weights` asks
            return self if name == "agent" else self.sizes[name]
        raise TypeError("a parent's methods work from begin_run on, not in setup")


def run_setup(cls: Any, known: dict[str, Any], parent: Unbuilt, *arguments: int) -> dict[str, Any]:
    """The attributes that it leaves, ``known`` ones included."""
    draft = object.__new__(plain_class(cls))
    vars(draft).update(known, _built_in=parent)
    try:
        draft.setup(*arguments)
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        files = {
            getattr(vars(base).get("setup"), "__code__", None)
            for base in cls.__mro__
            if is_users(base)
        }
        lines = [
            f" ({Path(f.f_code.co_filename).name}, line {line})"
            for f, line in frames
            if f.f_code in files
        ]
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, AttributeError) and error.name == "rng":
            cause = "self.rng is seeded for each run, so draw from it in begin_run(self)"
        raise InputError(f"{cls.kind}.setup{''.join(lines[-1:])}: {cause}") from error
    return {name: value for name, value in vars(draft).items() if name != "_built_in"}
