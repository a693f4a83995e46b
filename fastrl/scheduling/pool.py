"""What workers, here or on a cluster, share with the thread that watches over them."""

import functools
import logging
import os
import queue
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from ..simulation import Finished
from ..storage.store import Store
from .pending import Chunk, PendingRuns

_FAILED = "A run failed, and the others go on; the column `error` has each cause. The first: %s"


class LeftBehind(Exception):
    """The sweep has ended without this worker."""


class WorkerPool:
    def __init__(self, pending: PendingRuns, store: Store, workers: int) -> None:
        self.pending, self.store, self.workers = pending, store, workers
        # An error that ends the sweep, or None when all the work is over.
        self.endings: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()
        self.progress = 0.0  # in runs, fractions included
        self.stopping = False
        self.changed = threading.Condition()
        self._storing = 0
        self._stored = threading.Condition()
        self._is_closed = self._has_failures = False

    def work(self) -> None:
        """Simulate and store the pending runs, and put how that ended in ``endings``."""
        raise NotImplementedError

    def stop(self) -> None:
        """Ask the workers to store what they have, and end."""
        with self.changed:
            self.stopping = True
            self.changed.notify_all()

    def close(self) -> None:
        """Wait for any worker that is storing, and let none store again."""
        self.stop()
        with self._stored:
            self._stored.wait_for(lambda: not self._storing)
            self._is_closed = True

    @contextmanager
    def storing(self) -> Iterator[None]:
        """Workers write for themselves, so a slow disk holds them back and memory stays flat."""
        with self._stored:
            if self._is_closed:
                raise LeftBehind
            self._storing += 1
        try:
            yield
        finally:
            with self._stored:
                self._storing -= 1
                self._stored.notify_all()

    def keep(self, chunk: Chunk, finished: Finished) -> None:
        for runs in self.pending.to_store(chunk, finished):
            self.store.add(runs)
        if error := finished.first_error:
            with self.changed:
                is_first, self._has_failures = not self._has_failures, True
            if is_first:
                logging.getLogger("fastrl").warning(_FAILED, error)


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
