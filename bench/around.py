"""What surrounds the kernels: cores, start-up, compilation, many tiny runs and memory."""

import multiprocessing
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import fastrl

from .page import Wanted, duration, heading, row, verdict
from .suite.timing import command, sweep, write_sweep
from .suite.workloads import first_of, tiny_runs

START_UP = 1.5  # seconds that the command may take beside its runs
SCALING = 1.85
_ARMS = {"kind": "bernoulli", "arms": 10}


def around(wanted: Wanted, rounds: int) -> Iterator[str]:
    yield heading("What", "Measured", "Target")
    for measure in two_cores, start_up, first_run, run_cost, setting_cost, many_runs, linsrs:
        if wanted(measure.__name__):
            with tempfile.TemporaryDirectory() as folder:
                yield from measure(Path(folder), rounds)


def two_cores(folder: Path, rounds: int) -> Iterator[str]:
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield _scaling(pool, "profit-sharing", 96, rounds)
        yield _scaling(pool, "lin-srs", 8, rounds)


def _scaling(pool: ProcessPoolExecutor, kind: str, seeds: int, rounds: int) -> str:
    workload = replace(first_of(kind), seeds=seeds)
    spec = workload.spec()
    halves = [spec | {"seeds": list(range(first, seeds, 2))} for first in (0, 1)]
    ways: list[Callable[[], object]] = [
        lambda: sweep(spec, jobs=1),
        lambda: sweep(spec, jobs=2),
        lambda: list(pool.map(sweep, halves)),
    ]
    turns = [[_seconds(way) for way in ways] for _ in range(1 + rounds)][1:]
    one, threads, processes = map(min, zip(*turns, strict=True))
    target = verdict(f"{SCALING} x", one / threads >= SCALING)
    if max(one / threads, one / processes) < SCALING:
        target = f"{SCALING} x: not judged, since two processes do not reach it here"
    measured = f"{one / threads:.2f} x; two separate processes {one / processes:.2f} x"
    return row(f"Two cores over one: {workload}", measured, target)


def start_up(folder: Path, rounds: int) -> Iterator[str]:
    def from_shell(file: str) -> float:
        turns = [command(folder, file, "--no-figures", "--jobs", "1") for _ in range(1 + rounds)]
        return min(turns).seconds

    tiny = from_shell(write_sweep(folder, tiny_runs(1, 10)))
    yield _time("A tiny sweep from the shell, without figures", tiny, START_UP)
    for workload in map(first_of, ("profit-sharing", "ucb1", "lin-srs")):
        shell = from_shell(write_sweep(folder, workload.spec()))
        python = min(_seconds(sweep, workload.spec()) for _ in range(1 + rounds))
        yield _time(f"The command's time over Python's: {workload}", shell - python, START_UP)


def first_run(folder: Path, rounds: int) -> Iterator[str]:
    cost = command(folder, "--jobs", "2", cold=True)
    yield _time("The first default run, compilation included, two cores", cost.seconds, 60)


def run_cost(folder: Path, rounds: int) -> Iterator[str]:
    """An agent that picks at random takes as long for each step, so its steps can be taken off."""
    runs, points, more = 50_000, 200, 1000
    spec = {"seeds": runs, "environment": _ARMS, "agent": {"kind": "uniform"}}
    short, long = spec | {"steps": points}, spec | {"steps": points + more}
    memory = _cpu(short, None, rounds)
    steps = (_cpu(long, None, rounds) - memory) * points / more
    what = "A run with 200 recorded points, beyond its steps"
    yield _time(f"{what}: in memory", (memory - steps) / runs, 3e-6)
    yield _time(f"{what}: into a folder", (_cpu(short, folder, rounds) - steps) / runs, 10e-6)


def setting_cost(folder: Path, rounds: int) -> Iterator[str]:
    """The same number of runs, as settings or as seeds."""
    count, maze = 10_000, {"kind": "maze"}
    for kind, name, environment in ("srs", "aleph", _ARMS), ("q-learning", "epsilon", maze):
        spec = {"steps": 2, "environment": environment}
        grid = {"kind": kind, name: {"low": 0.2, "high": 0.8, "points": count}}
        settings = spec | {"seeds": 1, "agent": grid}
        seeds = spec | {"seeds": count, "agent": {"kind": kind, name: 0.5}}
        for place, out in ("in memory", None), ("into a folder", folder):
            extra = _cpu(settings, out, rounds) - _cpu(seeds, out, rounds)
            yield _time(f"A distinct setting of {kind}, {place}", extra / count, 30e-6)


def many_runs(folder: Path, rounds: int) -> Iterator[str]:
    command(folder, write_sweep(folder, tiny_runs(1, 10)), "--no-figures")  # compiles
    arguments = write_sweep(folder, tiny_runs(100, 1000)), "--no-figures"
    fresh = min(command(folder, *arguments, out=f"out-{n}") for n in range(rounds)).seconds
    resumed = min(command(folder, *arguments, out="out-0") for _ in range(rounds)).seconds
    yield _time("100,000 tiny runs, planned, run and stored: a run", fresh / 100_000, 100e-6)
    yield _time("Resuming them when all are done", resumed, 3)
    million = command(folder, write_sweep(folder, tiny_runs(1000, 1000)), "--no-figures")
    growth = million.seconds / fresh
    measured = f"{duration(million.seconds)}, {growth:.1f} x the time of 100,000"
    yield row("1,000,000 tiny runs", measured, verdict("12 x", growth <= 12))
    yield _memory("Their peak memory", million.peak_bytes, 1000)


def linsrs(folder: Path, rounds: int) -> Iterator[str]:
    cost = command(folder, "linsrs", "--jobs", "2")
    yield _time("The full `linsrs` preset with its figures, two cores", cost.seconds, 120)
    yield _memory("Its peak memory", cost.peak_bytes, 500)


def _cpu(spec: dict[str, Any], parent: Path | None, rounds: int) -> float:
    """The least CPU time of a sweep whose results are not read. The first turn may compile."""

    def turn() -> float:
        out = parent and tempfile.mkdtemp(dir=parent)
        began = time.process_time()
        fastrl.sweep(spec, out, jobs=1, progress=False)
        return time.process_time() - began

    return min(turn() for _ in range(1 + rounds))


def _seconds(function: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - began


def _time(what: str, seconds: float, limit: float) -> str:
    return row(what, duration(seconds), verdict(duration(limit), seconds <= limit))


def _memory(what: str, size: float, megabytes: int) -> str:
    return row(what, f"{size / 1e6:,.0f} MB", verdict(f"{megabytes:,} MB", size <= megabytes * 1e6))
