"""Side studies: live steps, subclasses, a swept aleph, the processor's limit, equal choices."""

import time
import timeit
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

import fastrl
from fastrl.agents import LinGreedy, LinUCB
from fastrl.settings import Environment
from fastrl.settings.problems import Horizon
from fastrl.simulation import Simulation

from .page import DIFFERENT, Wanted, duration, heading, row, verdict
from .peers import libraries
from .race import is_installed
from .suite.timing import cpu_per_step, live_loop
from .suite.variants import lone, users_workload
from .suite.workloads import KINDS, Workload, first_of
from .suite.worlds import Paper, Table, in_order

LIVE_STEPS = 20_000
LIVE_ALLOWANCE = 5e-6


def live(wanted: Wanted, rounds: int) -> Iterator[str]:
    yield heading("Agent", "Problem", "`select` + `update`", "The kernel", "Over it", "Target")
    for workload in filter(wanted, map(first_of, KINDS)):
        with threadpool_limits(1):  # BLAS's idle threads spin, which would count as our time.
            turns = [(_live_step(workload), _kernel_step(workload)) for _ in range(1 + rounds)]
        whole, kernel = map(min, zip(*turns, strict=True))
        target = verdict(duration(LIVE_ALLOWANCE), whole - kernel <= LIVE_ALLOWANCE)
        yield row(*workload.parts[:2], *map(duration, (whole, kernel, whole - kernel)), target)


def subclasses(wanted: Wanted, rounds: int) -> Iterator[str]:
    yield heading("Agent", "Problem", "The built-in", "Its subclass", "Ratio", "Target")
    for kind in filter(wanted, KINDS):
        pair = lone(kind), users_workload(kind)
        with threadpool_limits(1):
            turns = [[cpu_per_step(each.spec()) for each in pair] for _ in range(1 + rounds)]
        parent, subclass = map(min, zip(*turns, strict=True))
        target = 1.15 if kind.startswith("lin-") else 1.5
        ratio = verdict(f"{subclass / parent:.2f} x", subclass / parent <= target)
        yield row(*pair[0].parts[:2], duration(parent), duration(subclass), ratio, f"{target} x")


def _cpu_time(function: Callable[[], object]) -> float:
    return timeit.timeit(function, number=1, timer=time.process_time)


def _live_step(workload: Workload) -> float:
    return _cpu_time(live_loop(workload, LIVE_STEPS)) / LIVE_STEPS


def _kernel_step(workload: Workload) -> float:
    """The same steps in the simulator, without any planning or storing."""
    world, only = workload.world, np.zeros(1, np.int64)
    environment: Environment = world.environment(LIVE_STEPS)
    if isinstance(world, Paper):  # The live loop does not pay for drawing contexts.
        environment = in_order(*world.rows(LIVE_STEPS))
    horizon = Horizon("steps", LIVE_STEPS, np.array([LIVE_STEPS]))
    simulation = Simulation(environment.load(), [workload.agent], only, only, horizon)
    began = time.process_time()
    while simulation.unfinished:
        simulation.advance()
    return (time.process_time() - began) / LIVE_STEPS


def aleph(wanted: Wanted, rounds: int) -> Iterator[str]:
    """The 32 values lie close to the single one, since aleph itself changes what a step costs."""
    yield heading("Agent", "Problem", "Seeds x horizon", "One", "32", "Their ratio", "Target")
    sizes = {"rs": (100, 10_000), "srs": (100, 10_000), "lin-srs": (1, 30_000)}
    for kind, (seeds, length) in sizes.items():
        if wanted(workload := replace(first_of(kind), seeds=seeds, length=length)):
            values = workload.agent.aleph + np.linspace(-0.01, 0.01, 32)
            agents = {"kind": kind, **workload.agent.parameter_values(), "aleph": values.tolist()}
            specs = workload.spec(), workload.spec() | {"agent": agents}
            turns = [list(map(cpu_per_step, specs)) for _ in range(1 + rounds)]
            one, many = map(min, zip(*turns, strict=True))
            figures = duration(one), duration(many), f"{many / one:.2f}"
            yield row(*workload.parts, *figures, verdict("at most 1", many <= one))


def limit(wanted: Wanted, rounds: int) -> Iterator[str]:
    """The symmetric step takes d² multiply-adds for A^-1 x, and d² / 2 for the update."""
    size, features = 1000, 128
    a, b, out = (np.random.default_rng(seed).random((size, size)) for seed in range(3))
    with threadpool_limits(1):
        seconds = min(_cpu_time(lambda: np.matmul(a, b, out=out)) for _ in range(3 * rounds))
    rate = size**3 / seconds
    least = 1.5 * features**2 / rate
    yield heading("A step at 128 features", "Time", "Over the limit")
    yield row(f"The limit, at dgemm's {2 * rate / 1e9:.1f} GFLOP/s", duration(least), "")
    for batch in 1, 20:
        table = replace(Table(8, features).environment(500), order="sample")
        spec = {"seeds": 1, "steps": 200_000, "environment": table, "agent": LinGreedy(batch=batch)}
        step = min(cpu_per_step(spec) for _ in range(1 + rounds))
        what = f"All of `lin-greedy` on a table of 8 arms, batch {batch}"
        yield row(what, duration(step), f"{step / least:.2f} x")


def choices(wanted: Wanted, rounds: int) -> Iterator[str]:
    yield heading("Library", "Agent", "Problem", "Same choices")
    steps = 2000
    for agent, table in (
        (LinUCB(warmup=1), Table(5, 7)),
        (LinUCB(alpha=0.3, batch=20, warmup=5), Table(8, 64)),
    ):
        workload, (x, rewards) = Workload(agent, table, 1, steps), table.rows(steps)
        paid = fastrl.sweep(workload.spec() | {"record_every": 1}).curves["reward"].to_numpy()
        ours = abs(rewards - paid[:, None]).argmin(axis=1)  # no two arms pay the same
        for name in filter(wanted, filter(is_installed, libraries.LIBRARIES)):
            theirs = libraries.lin_ucb(name, agent, x, rewards).run(0).choices
            same = (theirs == ours).sum()
            tally = f"{same:,} of {steps:,}" + (f": {DIFFERENT}" if same < steps else "")
            yield row(name, *workload.parts[:2], tally)
