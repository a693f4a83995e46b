"""What a careful user would run instead of fastrl: the same algorithm, written another way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numba
import numpy as np

from fastrl.kernels.array_types import Floats

from ..suite.workloads import Workload

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Outcome:
    steps: int  # of all the runs together
    scores: Floats  # each run's steps in a maze, regret on arms, or total reward on a table
    choices: Any = None  # the arms taken on a table, by the first run


@dataclass(frozen=True)
class Peer:
    name: str
    run: Callable[[int], Outcome]  # one or more runs from a seed, already compiled


def _compiler(**options: bool) -> Callable[[F], F]:
    return numba.njit(error_model="numpy", **options)  # type: ignore[no-any-return]


jit = _compiler(_nrt=True)
# Helpers allocate nothing, so they need not count references, which can cost more than a step.
inlined = _compiler(forceinline=True, _nrt=False)
vectorised = _compiler(fastmath=True, _nrt=False)


def runs_per_call(workload: Workload) -> int:
    """Short runs are repeated in compiled code, to spread the cost of a call from Python."""
    return max(1, workload.seeds // 20)


def scored(rewards: Floats, choices: Any) -> Outcome:
    """The outcome of taking these arms, a row of them for each run, on the rows of a table."""
    choices = np.atleast_2d(choices)
    earned = rewards[np.arange(len(rewards)), choices].sum(axis=1)
    return Outcome(choices.size, earned, choices[0])


def warmup_arms(agent: Any, steps: int, arms: int) -> Any:
    """The arm that the warm-up dictates at each step, and -1 after it."""
    forced = np.repeat(np.arange(arms), agent.warmup)[:steps]
    return np.pad(forced, (0, steps - len(forced)), constant_values=-1)
