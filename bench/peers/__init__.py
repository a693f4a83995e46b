"""What a careful user would run instead of fastrl: the same algorithm, written another way."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numba
import numpy as np

from ..suite.worlds import Floats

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


def jit(function: F) -> F:
    return numba.njit(error_model="numpy")(function)  # type: ignore[no-any-return]


def fast_jit(function: F) -> F:
    return numba.njit(error_model="numpy", fastmath=True)(function)  # type: ignore[no-any-return]


def inlined(function: F) -> F:
    return numba.njit(error_model="numpy", forceinline=True)(function)  # type: ignore[no-any-return]


def scored(rewards: Floats, choices: Any) -> Outcome:
    """The outcome of taking these arms, a row of them for each run, on the rows of a table."""
    choices = np.atleast_2d(choices)
    earned = rewards[np.arange(len(rewards)), choices].sum(axis=1)
    return Outcome(choices.size, earned, choices[0])


def warmup_arms(agent: Any, steps: int, arms: int) -> Any:
    """The arm that the warm-up dictates at each step, and -1 after it."""
    forced = np.repeat(np.arange(arms), agent.warmup)[:steps]
    return np.pad(forced, (0, steps - len(forced)), constant_values=-1)
