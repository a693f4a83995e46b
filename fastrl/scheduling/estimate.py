"""What a sweep will cost, from timing the start of a few of its runs."""

import time
from dataclasses import dataclass, replace

import numpy as np

from .pending import Chunk, PendingRuns
from .pool import one_blas_thread

_SAMPLES = 12
_SAMPLE_SECONDS = 0.2
_BYTES_PER_RUN = 60
_BYTES_PER_VALUE = 8  # before compression


@dataclass(frozen=True)
class Estimate:
    core_seconds: float
    disk_bytes: int


def estimate(pending: PendingRuns) -> Estimate:
    """Time settings at even intervals through the missing runs, and scale their mean."""
    plan = pending.plan
    counts = np.count_nonzero(pending.to_do, axis=2)
    disk = sum(
        int(counts[index, group.agents].sum())
        * (_BYTES_PER_RUN + _BYTES_PER_VALUE * len(group.curves) * len(stage.horizon.points))
        for index, stage in enumerate(plan.stages)
        for group in stage.groups
    )
    settings = np.flatnonzero(counts)
    if len(settings) <= _SAMPLES:
        weights = counts.flat[settings]
    else:
        middles = (np.arange(_SAMPLES) + 0.5) / _SAMPLES * pending.size
        settings = np.searchsorted(counts.cumsum(), middles)
        weights = np.full(_SAMPLES, pending.size / _SAMPLES)
    with one_blas_thread():
        costs = [_seconds_per_run(pending, *divmod(int(s), len(plan.agents))) for s in settings]
    return Estimate(float(np.dot(weights, costs)), disk)


def _seconds_per_run(pending: PendingRuns, stage: int, agent: int) -> float:
    plan = pending.plan
    problem = plan.stages[stage].problem()
    group = next(group for group in plan.stages[stage].groups if agent in group.agents)
    alone = replace(group, agents=np.array([agent]))
    chunks = pending.group_chunks(stage, problem, alone, pending.size)
    chunk = next(chunks)
    chunk.start(plan).advance()  # which compiles
    if _time(chunk, pending) and (larger := next(chunks, None)):
        _time(larger, pending)
    return chunk.cost.seconds_per_run


def _time(chunk: Chunk, pending: PendingRuns) -> bool:
    """Measure the chunk's cost, and return whether it ended in the time allowed."""
    began = time.perf_counter()
    simulation = chunk.start(pending.plan)
    while simulation.unfinished and time.perf_counter() - began < _SAMPLE_SECONDS:
        simulation.advance()
    # An episode may outlast the sample; counting it as done gives a lower bound.
    least = 1 / pending.plan.stages[chunk.stage].horizon.length
    chunk.cost.measure(time.perf_counter() - began, max(simulation.progress, least))
    return not simulation.unfinished
