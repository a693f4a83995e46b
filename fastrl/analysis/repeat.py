"""Weights are not stored: a run is repeated, exactly, when they are asked for."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError

if TYPE_CHECKING:
    from ..problems import Problem
    from .results import Results


@dataclass(frozen=True)
class Repeated:
    problem: "Problem"
    weights: NDArray[np.float64]


def repeat(results: "Results", run: int) -> Repeated:
    environment, agent, seed, horizon = results.source.settings(run)
    if agent.family != "episodic":
        raise InputError(f"only episodic agents have weights by state, and {agent.kind} is not one")
    from ..simulation import learned_weights

    problem = environment.load()
    return Repeated(problem, learned_weights(problem, agent, seed, horizon))
