"""Answer Ctrl-C and SIGTERM promptly, but never in the middle of a write."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Collect stop signals in a list, unless the program has handlers of its own for them."""
    received: list[int] = []
    replaced = {}
    if threading.current_thread() is threading.main_thread():
        for number in STOP_SIGNALS:
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                replaced[number] = signal.signal(number, lambda number, _: received.append(number))
    try:
        yield received
    finally:
        for number, handler in replaced.items():
            signal.signal(number, handler)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start ``work`` in a thread that does not keep the program alive."""
    outcome: Future[T] = Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, name="fastrl", daemon=True).start()
    return outcome


def interruptibly(work: Callable[[], T]) -> T:
    """Do work that may compile. The compiler delays or swallows a Ctrl-C in its own thread."""
    return in_background(work).result()
