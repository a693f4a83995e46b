"""Kernels that work on arrays alone."""

import functools
from collections.abc import Callable
from typing import Any

from ..compiler.entry import entry
from ..compiler.rows import Template
from ..compiler.state import State

_NOTHING = Template(State()).layout


def standalone(*argument_types: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Let Python call a function without the GIL, leaving out its first argument, which is unused.

    Arguments are not checked: arrays must be contiguous and of the stated type.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*arguments: Any) -> Any:
            return entry(function, _NOTHING, *argument_types)(0, arguments)

        return call

    return decorate
