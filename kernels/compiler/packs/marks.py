"""What a kernel may say about how it is to be compiled for a pack."""

from collections.abc import Callable, Sequence
from typing import Any

from ..jit import F


def by_lane(function: F) -> F:
    """Rare or uneven work, which the runs of a pack do one at a time."""
    vars(function)["by_lane"] = True
    return function


def in_packs(function: Callable[..., Any]) -> Callable[[F], F]:
    """The decorated form stands for ``function`` in a pack. It must give the same result."""

    def decorate(form: F) -> F:
        vars(function)["in_packs"] = form
        return form

    return decorate


def entries(values: Any) -> Sequence[float]:
    """In such a form: those of a padded array or a formula, without the padding."""
    raise NotImplementedError
