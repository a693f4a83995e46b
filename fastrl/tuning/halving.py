"""Successive halving over seeds (Karnin, Koren and Somekh, 2013), keeping a third each round."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kernels.array_types import Ints

KEPT_ONE_IN = 3
# One lucky seed favours the same rash settings all at once, since they share it.
_FIRST_SEEDS = 4


class Round(NamedTuple):
    settings: int
    seeds: int  # that each of them has run by its end


def schedule(settings: int, budget: int) -> list[Round]:
    """Each round gets an equal share of the runs that are left, and at least one new seed."""
    sizes = []
    while settings > 1:
        sizes.append(settings)
        settings = -(-settings // KEPT_ONE_IN)
    rounds, seeds = [], 0
    for done, size in enumerate(sizes):
        share, spare = budget // (len(sizes) - done), budget - sum(sizes[done + 1 :])
        if not done:
            share = max(share, min(_FIRST_SEEDS * size, budget // 2))
        new = max(min(share, spare) // size, 1)
        budget, seeds = budget - new * size, seeds + new
        rounds.append(Round(size, seeds))
    return rounds


def count_runs(rounds: list[Round]) -> int:
    before = [0, *(each.seeds for each in rounds)]
    return sum(
        each.settings * (each.seeds - had) for each, had in zip(rounds, before, strict=False)
    )


@dataclass
class Race:
    """One agent's settings, in the environments that will share a winner."""

    stages: Ints
    settings: Ints  # those still in it, best first
    rounds: list[Round]

    @property
    def cells(self) -> tuple[Ints, ...]:
        """Its place in a table of stages by settings."""
        return np.ix_(self.stages, self.settings)

    def cut(self, costs: NDArray[np.float64]) -> None:
        """Keep the best third. ``costs`` has one for each setting, and a null is the worst."""
        order = np.argsort(costs, kind="stable")
        self.settings = self.settings[order[: -(-len(order) // KEPT_ONE_IN)]]
