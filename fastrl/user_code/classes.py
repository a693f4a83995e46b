"""States that have users' methods."""

import inspect
from typing import Any

from ..kernels.compiler.fingerprint import fingerprint

_classes: dict[object, Any] = {}


def state_class(name: str, bases: tuple[type, ...], digest: str, members: dict[str, Any]) -> Any:
    """``digest`` stands for the methods. The same code gets the same class, and so its kernels."""
    about = {key: value for key, value in members.items() if not is_method(value)}
    key = name, bases, digest, fingerprint(about)
    if key not in _classes:
        _classes[key] = type(name, bases, members | {"__module__": __name__})
    return _classes[key]


def is_method(member: object) -> bool:
    return inspect.isfunction(member) or isinstance(member, property | staticmethod)
