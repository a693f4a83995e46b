"""A state of a user's class as an ordinary object of that class, whose methods run as Python."""

import copy
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels.compiler.handles import Adapt, Handle
from ..kernels.compiler.rows import Layout
from .drafts import plain_class
from .own_state import Original


def as_python(originals: dict[type, Original]) -> Adapt:
    def adapt(handle: Handle, layout: Layout) -> Any:
        return _object(handle, layout, originals[layout.cls]) if layout.cls in originals else handle

    return adapt


def _object(handle: Handle, layout: Layout, original: Original) -> Any:
    base = plain_class(original.cls)

    def assign(self: Any, name: str, value: Any) -> None:
        if name in layout.cls._constants:
            raise InputError(f"self.{name} cannot be changed during a run")
        # As in a compiled run, where an attribute does not remember that NumPy gave its value.
        base.__setattr__(self, name, value.item() if isinstance(value, np.generic) else value)

    members = {name: _alias(handle, name) for name in original.aliases} | {"__setattr__": assign}
    members |= {"__module__": base.__module__}
    made: Any = object.__new__(type(base.__name__, (base,), members, has_parameters=False))
    containers = {n: v for n, v in original.others.items() if isinstance(v, list | dict | set)}
    vars(made).update(original.others | copy.deepcopy(containers))
    vars(made).update({name: getattr(handle, name) for name, _, _ in layout.fields})
    return made


def _alias(handle: Handle, name: str) -> property:
    return property(lambda _: getattr(handle, name), lambda _, value: setattr(handle, name, value))
