"""The share of a sweep that only one thread can do, and the speed-up that it allows.

A timer interrupts whichever thread is using the processor. Its handler is compiled, so it runs at
once and without the GIL, and asks Python whether that thread holds it.
"""

import ctypes
import functools
import signal
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from unittest import mock

import numba
import numba.extending
import numpy as np

import fastrl
from fastrl.storage.writing import Writer

from .page import Wanted, duration, heading, row, verdict

TARGET, SECONDS, CORES = 0.03, 10.0, 32
_ARMS, _MAZE = {"kind": "bernoulli", "arms": 10}, {"kind": "maze"}


class Case(NamedTuple):
    name: str
    top: dict[str, Any]
    kind: str
    axis: tuple[str, float, float]
    settings: int
    seeds: int

    def spec(self) -> dict[str, Any]:
        parameter, low, high = self.axis
        grid = {"low": low, "high": high, "points": self.settings}
        return self.top | {"seeds": self.seeds, "agent": {"kind": self.kind, parameter: grid}}


CASES = [
    *(
        Case(
            f"SRS, {n:,} steps",
            {"steps": n, "environment": _ARMS},
            "srs",
            ("aleph", 0.5, 0.8),
            k,
            30,
        )
        for n, k in ((1000, 1000), (10_000, 400), (10**6, 4))
    ),
    Case(
        "Profit Sharing, 1,000 episodes",
        {"episodes": 1000, "environment": _MAZE},
        "profit-sharing",
        ("ratio", 0.2, 0.95),
        settings=300,
        seeds=10,
    ),
    Case(
        "Q-learning, slip 0.1, 300 episodes",
        {"episodes": 300, "environment": _MAZE | {"slip": 0.1}},
        "q-learning",
        ("epsilon", 0.05, 0.3),
        settings=200,
        seeds=10,
    ),
]


class Shares(NamedTuple):
    seconds: float  # of CPU
    gil: float
    caller: float  # the calling thread without the GIL, as it opens the folder
    commits: float  # holding the writer's lock, by the clock, since that waits for the disk

    @property
    def serial(self) -> float:
        return self.gil + self.caller + self.commits


def serial(wanted: Wanted, rounds: int) -> Iterator[str]:
    """Each case is brought to ten seconds in two ways. One round is thousands of samples."""
    columns = "CPU", "GIL", "Caller", "Commits", "Serial", "Target", "Speed-up: at most"
    yield heading("Sweep", "Settings x seeds", *columns, f"On {CORES} cores")
    for case in (case for case in CASES if wanted(case.name)):
        for grown in "seeds", "settings":
            sized = _lasting(case, grown)
            shares = measure(sized.spec())
            target = verdict(f"{TARGET:.0%}", shares.serial <= TARGET)
            percents = (f"{share:.1%}" for share in (*shares[1:], shares.serial))
            amdahl = 1 / (shares.serial + (1 - shares.serial) / CORES)
            speed_ups = f"{1 / max(shares.serial, 1e-3):.0f} x", f"{amdahl:.0f} x"
            size = f"{sized.settings:,} x {sized.seeds:,}"
            yield row(case.name, size, duration(shares.seconds), *percents, target, *speed_ups)


def _lasting(case: Case, grown: str) -> Case:
    measure(case._replace(settings=2).spec())  # which compiles
    for seconds in SECONDS / 5, SECONDS:
        factor = seconds / measure(case.spec()).seconds
        case = case._replace(**{grown: max(round(getattr(case, grown) * factor), 2)})
    return case


class _TimedTurns:
    """A lock that adds up how long it is held."""

    def __init__(self) -> None:
        self._lock, self.seconds = threading.Lock(), 0.0

    def __enter__(self) -> None:
        self._lock.acquire()
        self.seconds -= time.perf_counter()

    def __exit__(self, *_: object) -> None:
        self.seconds += time.perf_counter()
        self._lock.release()


def measure(spec: dict[str, Any]) -> Shares:
    """Sweep into a new folder with one job, so that no thread waits for another."""
    turns, begin = _TimedTurns(), Writer.__init__

    def begin_timed(writer: Any, *arguments: Any) -> None:
        begin(writer, *arguments)
        writer._committing = turns

    timing = mock.patch.object(Writer, "__init__", begin_timed)
    with tempfile.TemporaryDirectory() as folder, timing, sampling() as counts:
        began = time.process_time()
        fastrl.sweep(spec, folder, jobs=1, progress=False)
        seconds = time.process_time() - began
    gil, caller, _ = counts / max(counts.sum(), 1)
    return Shares(seconds, gil, caller, turns.seconds / seconds)


@contextmanager
def sampling() -> Iterator[np.ndarray]:
    """Yield counts of the samples with the GIL, of others in this thread, and of the rest."""
    counts, handler = _handler(threading.get_ident())
    counts[:] = 0
    before = signal.signal(signal.SIGPROF, signal.SIG_IGN)
    ctypes.CDLL(None).signal(signal.SIGPROF, ctypes.c_void_p(handler.address))
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        yield counts
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


@functools.cache
def _handler(caller: int) -> tuple[np.ndarray, Any]:
    holds_gil = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi))
    thread = ctypes.CFUNCTYPE(ctypes.c_int64)(("PyThread_get_thread_ident", ctypes.pythonapi))
    counts = np.zeros(3, np.int64)
    address, pointer = counts.ctypes.data, _pointer

    @numba.cfunc("void(intc)")
    def count(_: int) -> None:
        cells = numba.carray(pointer(address), 3, np.int64)
        cells[0 if holds_gil() else 1 if thread() == caller else 2] += 1

    return counts, count


@numba.extending.intrinsic
def _pointer(_: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.inttoptr(values[0], context.get_value_type(signature.return_type))

    return numba.types.voidptr(address), emit
