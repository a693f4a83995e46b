"""joblib's fan-out, with a thread for every call."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

from joblib import Parallel, delayed
from joblib.parallel import ParallelBackendBase

from ..interrupts import in_background

T = TypeVar("T")


def fan_out(work: Callable[[T], None], arguments: Sequence[T]) -> None:
    """The calls may wait for one another, since all run at once."""
    parallel = Parallel(len(arguments), backend=_PlainThreads(nesting_level=0), batch_size=1)
    parallel(delayed(work)(argument) for argument in arguments)


class _PlainThreads(ParallelBackendBase):  # type: ignore[misc]
    """joblib's own thread pool needs the system's semaphores.

    Without them it makes its calls one after another, and with them it warns of a leak on Ctrl-C.
    """

    supports_retrieve_callback = supports_sharedmem = uses_threads = True

    def effective_n_jobs(self, n_jobs: int) -> int:
        return n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Future[Any]:
        outcome = in_background(func)
        outcome.add_done_callback(callback)
        return outcome

    def retrieve_result_callback(self, outcome: Future[Any]) -> Any:
        return outcome.result()
