"""Simulate on this machine: a thread per core, over kernels that release the GIL."""

import logging
import threading
import time

from ..kernels.compiler.faithful.stopping import stop_loops
from ..simulation import Simulation, prepare
from .pending import Chunk, PendingRuns
from .pool import WorkerPool


class Threads(WorkerPool):
    """Workers take chunks of the pending runs. After the last, the busy share with the idle."""

    def __init__(self, pending: PendingRuns, workers: int) -> None:
        super().__init__(pending, min(workers, pending.size))
        self._chunks = pending.chunks(self.workers)
        self._taking = threading.Lock()
        self._shared: list[tuple[Chunk, Simulation]] = []
        self._idle = 0
        self._present = self.workers

    def work(self) -> None:
        if self.workers == 1:
            self._work_until_done(compile_ahead=False)
            return
        from .fan import fan_out  # Importing joblib takes longer than a tiny sweep.

        fan_out(self._work_until_done, [number == 0 for number in range(self.workers)])

    def stop(self) -> None:
        super().stop()
        if self._present:  # Some worker has not ended.
            stop_loops()

    def _work_until_done(self, compile_ahead: bool) -> None:
        try:
            if compile_ahead:
                self._compile_ahead()
            while chunk := self._take():
                began = time.perf_counter()
                self._finish(chunk, chunk.start(self.pending.plan), began)
            while share := self._wait_for_share():
                self._finish(*share, time.perf_counter())
        except BaseException as error:
            self.reports.put(error)
        with self.changed:
            self._present -= 1
            last = self._present == 0
        if last:
            self.reports.put(None)

    def _compile_ahead(self) -> None:
        """Kernels compile one at a time, so the others may as well run what is ready meanwhile."""
        plan = self.pending.plan
        stage, to_do = plan.stages[0], self.pending.to_do[0].any(axis=1)
        for group in stage.groups if len(stage.groups) > 1 else ():
            if len(agents := group.agents[to_do[group.agents]]) and not self.stopping:
                prepare(stage.problem(), plan.agents[agents[0]].settings)

    def _take(self) -> Chunk | None:
        with self._taking:
            return None if self.stopping else next(self._chunks, None)

    def _wait_for_share(self) -> tuple[Chunk, Simulation] | None:
        with self.changed:
            self._idle += 1
            self.changed.notify_all()
            self.changed.wait_for(
                lambda: self._shared or self._idle == self.workers or self.stopping
            )
            if not self._shared or self.stopping:
                return None
            self._idle -= 1
            return self._shared.pop()

    def _finish(self, chunk: Chunk, simulation: Simulation, began: float) -> None:
        done = 0.0
        while simulation.unfinished and not self.stopping:
            before = simulation.progress
            finished = simulation.advance()
            advanced = simulation.progress - before
            done += advanced
            if finished is not None:
                self.reports.put((chunk, finished))
            with self.changed:
                self.progress += advanced
                if self._idle > len(self._shared) and (half := simulation.split()):
                    self._shared.append((chunk, half))
                    self.changed.notify_all()
        if self.stopping and simulation.stuck:
            run, where = simulation.stuck
            name = self.pending.plan.agents[chunk.agents[run]].name
            logging.getLogger("fastrl").warning("A run of %s was stuck: %s", name, where)
        chunk.cost.measure(time.perf_counter() - began, done)
