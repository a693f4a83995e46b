"""A user's credit function, f(t, reward, n)."""

import inspect
from collections.abc import Callable
from typing import Any

from ..kernels.compiler.fingerprint import fingerprint, is_own
from ..kernels.compiler.jit import plain
from ..kernels.episodic.credit import Credit, Supplied
from .classes import state_class
from .scope import reading
from .snapshots import Snapshots


def snapshot_of(function: Callable[..., Any]) -> Any:
    """The function as it is now, with its ``digest``. Other callables are left alone."""
    if is_own(function) or not inspect.isfunction(plain(function)):
        return function
    with reading() as current:
        return current.once(function, lambda: _snapshot(plain(function)))


def credit_class(function: Callable[..., float]) -> type[Credit]:
    return snapshot_of(function).credit_class  # type: ignore[no-any-return]


def _snapshot(supplied: Any) -> Any:
    def function(self: Credit, t: int, reward: float, n: int) -> Any:
        return supplied(t, reward, n)

    snapshots = Snapshots()
    method, copy = snapshots.function(function), snapshots.function(supplied)  # type: ignore[arg-type]
    vars(copy).update(results=({"number"}, "a number"), has_while_loop=snapshots.has_while_loop)
    vars(copy)["digest"] = digest = fingerprint(copy)
    members = {"function": method, "_uses": (snapshots.places, snapshots.of_ours)}
    vars(copy)["credit_class"] = state_class("credit", (Supplied,), digest, members)
    return copy
