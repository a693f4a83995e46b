"""What workers, here or on a cluster, share with the thread that stores their results."""

import functools
import os
import queue
import threading
from contextlib import AbstractContextManager
from typing import Any

from ..simulation import Finished
from .pending import Chunk, PendingRuns

# Finished runs, an error that ends the sweep, or None when there will be no more.
Report = tuple[Chunk, Finished] | BaseException | None


class WorkerPool:
    def __init__(self, pending: PendingRuns, workers: int) -> None:
        self.pending = pending
        self.workers = workers
        # Bounded, so that a slow disk holds the workers back and memory stays flat.
        self.reports: queue.Queue[Report] = queue.Queue(16 + 2 * workers)
        self.progress = 0.0  # in runs, fractions included
        self.stopping = False
        self.changed = threading.Condition()

    def work(self) -> None:
        """Simulate the pending runs, and report None at the end."""
        raise NotImplementedError

    def stop(self) -> None:
        with self.changed:
            self.stopping = True
            self.changed.notify_all()


def one_blas_thread() -> AbstractContextManager[Any]:
    """The workers fill the cores, and BLAS gives other bits on other numbers of threads."""
    limit: AbstractContextManager[Any] = _libraries().limit(limits=1, user_api="blas")
    return limit


@functools.cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import scipy.linalg  # noqa: F401 (a run might load its BLAS later, out of the limit's reach)
    return ThreadpoolController()
