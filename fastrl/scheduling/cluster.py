"""Simulate on a Dask cluster. Workers need fastrl, but none of our files."""

import itertools
import logging
import pickle
import time
import warnings
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import distributed

from ..errors import InputError
from ..settings.problems import Problem
from ..simulation import Finished, Simulation
from ..storage.manifest import versions
from ..storage.store import Store
from .pending import Chunk, PendingRuns
from .pool import WorkerPool, one_blas_thread

_CONNECT_SECONDS = 10
_CLOSE_SECONDS = 0.4
# Chunks wait at the scheduler, so that workers who join later have something to take.
_LEAST_CHUNKS_OUT = 256


class Cluster(WorkerPool):
    def __init__(self, pending: PendingRuns, store: Store, address: str) -> None:
        connect: Any = distributed.Client  # which has no annotations
        try:
            self.client = connect(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        self._address = address
        threads = sum(self.client.nthreads().values())
        if not threads:
            logging.getLogger("fastrl").warning("The cluster has no workers yet; waiting for them.")
        super().__init__(pending, store, max(threads, 1))

    def work(self) -> None:
        try:
            self._hand_out()
        except Exception as error:
            if not self.stopping:
                cause = error if type(error) is InputError else f"{type(error).__name__}: {error}"
                advice = "Finished runs are kept; run the sweep again to go on."
                message = f"the cluster at {self._address} failed: {cause}\n{advice}"
                self.endings.put(InputError(message))
        else:
            self.endings.put(None)

    def stop(self) -> None:
        if self.stopping:
            return
        super().stop()
        # A client that has lost its scheduler logs a traceback as it closes.
        noise = logging.getLogger("distributed.client")
        was_disabled, noise.disabled = noise.disabled, True
        try:
            with suppress(OSError):
                self.client.close(timeout=_CLOSE_SECONDS)  # which cancels its tasks
        finally:
            noise.disabled = was_disabled

    def _hand_out(self) -> None:
        tasks = self._submitted()
        out = dict(itertools.islice(tasks, max(2 * self.workers, _LEAST_CHUNKS_OUT)))
        watch: Any = distributed.as_completed  # which has no annotations
        done = watch(out, loop=self.client.loop)
        for task in done:
            chunk, (results, seconds) = out.pop(task), task.result()
            chunk.cost.measure(seconds, len(chunk.seeds))
            self.progress += len(chunk.seeds)
            for following, chunk in itertools.islice(tasks, 1):
                out[following] = chunk
                done.add(following)
            try:
                with self.storing():
                    for finished in results:
                        self.keep(chunk, finished)
            except Exception as error:  # which is no fault of the cluster's
                self.endings.put(error)
                return

    def _submitted(self) -> Iterator[tuple[Any, Chunk]]:
        plan = self.pending.plan
        stage, problem = -1, None
        for chunk in self.pending.chunks(self.workers):
            if chunk.stage != stage:
                stage, problem = chunk.stage, self._send(chunk.problem)
            arguments = problem, cloudpickle.dumps(chunk.arguments(plan)), versions()["fastrl"]
            yield self.client.submit(_simulate, *arguments, pure=False), chunk

    def _send(self, problem: Problem) -> Any:
        """Send it once, as a task: the scheduler can repeat that if every worker is lost."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(pickle.loads, cloudpickle.dumps(problem), pure=False)


def _simulate(problem: Problem, arguments: bytes, version: str) -> tuple[list[Finished], float]:
    """Run one chunk on a worker, unless the sweep is stopped meanwhile."""
    if (theirs := versions()["fastrl"]) != version:
        raise InputError(f"a worker has fastrl {theirs}, but this is {version}")
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]
    one_blas_thread()  # for good, since the worker's other threads run chunks too
    began = time.perf_counter()
    simulation = Simulation(problem, *pickle.loads(arguments))
    results = []
    while simulation.unfinished:
        if task.state == "cancelled":
            raise distributed.Reschedule  # in case the scheduler asks for it again
        if (finished := simulation.advance()) is not None:
            results.append(finished)
    return results, time.perf_counter() - began
