"""Weights are not stored: a run is repeated, exactly, when they are asked for."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..settings.problems import Problem
from ..storage.stored import Stored


@dataclass(frozen=True)
class Repeated:
    problem: Problem
    weights: NDArray[np.float64]


def repeat(stored: Stored, run: int) -> Repeated:
    environment, agent, seed, horizon = stored.settings(run)
    if agent.family != "episodic":
        raise InputError(f"only episodic agents have weights by state, and {agent.kind} is not one")
    from ..simulation import learned_weights

    problem = environment.load()
    return Repeated(problem, learned_weights(problem, agent, seed, horizon))
