"""What a sweep will cost, from timing the start of a few of its runs."""

import time
from dataclasses import dataclass, replace

import numpy as np

from .backlog import Backlog, Job
from .crew import one_blas_thread

_SAMPLES = 12
_SAMPLE_SECONDS = 0.2
_BYTES_PER_RUN = 60
_BYTES_PER_VALUE = 8  # before compression


@dataclass(frozen=True)
class Estimate:
    core_seconds: float
    disk_bytes: int


def estimate(backlog: Backlog) -> Estimate:
    """Time settings at even intervals through the missing runs, and scale their mean."""
    plan = backlog.plan
    counts = np.count_nonzero(backlog.to_do, axis=2)
    disk = sum(
        int(counts[index, group.agents].sum())
        * (_BYTES_PER_RUN + _BYTES_PER_VALUE * len(group.measures) * len(stage.horizon.points))
        for index, stage in enumerate(plan.stages)
        for group in stage.groups
    )
    settings = np.flatnonzero(counts)
    if len(settings) <= _SAMPLES:
        weights = counts.flat[settings]
    else:
        middles = (np.arange(_SAMPLES) + 0.5) / _SAMPLES * backlog.size
        settings = np.searchsorted(counts.cumsum(), middles)
        weights = np.full(_SAMPLES, backlog.size / _SAMPLES)
    with one_blas_thread():
        paces = [_seconds_per_run(backlog, *divmod(int(s), len(plan.agents))) for s in settings]
    return Estimate(float(np.dot(weights, paces)), disk)


def _seconds_per_run(backlog: Backlog, stage: int, agent: int) -> float:
    plan = backlog.plan
    problem = plan.stages[stage].problem()
    group = next(group for group in plan.stages[stage].groups if agent in group.agents)
    alone = replace(group, agents=np.array([agent]))
    jobs = backlog.group_jobs(stage, problem, alone, backlog.size)
    job = next(jobs)
    job.start(plan).advance()  # which compiles
    if _time(job, backlog) and (larger := next(jobs, None)):
        _time(larger, backlog)
    return job.pace.seconds_per_run


def _time(job: Job, backlog: Backlog) -> bool:
    """Measure the job's pace, and return whether it ended in the time allowed."""
    began = time.thread_time()
    simulation = job.start(backlog.plan)
    while simulation.unfinished and time.thread_time() - began < _SAMPLE_SECONDS:
        simulation.advance()
    # An episode may outlast the sample; counting it as done gives a lower bound.
    least = 1 / backlog.plan.stages[job.stage].horizon.length
    job.pace.measure(time.thread_time() - began, max(simulation.progress, least))
    return not simulation.unfinished
