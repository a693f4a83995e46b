"""One reading of users' code. Within it, each module is run and each class is hashed once."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")


class Reading(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._made: dict[Hashable, Any] = {}

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]  # type: ignore[no-any-return]


_current: ContextVar[Reading | None] = ContextVar("reading", default=None)


@contextmanager
def reading() -> Iterator[Reading]:
    """The reading under way, or a new one."""
    if (current := _current.get()) is not None:
        yield current
        return
    with Reading() as new:
        token = _current.set(new)
        try:
            yield new
        finally:
            _current.reset(token)
