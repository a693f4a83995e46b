"""A log of choices as an environment."""

import math

import numpy as np

from ..array_types import Floats, Indices
from ..compiler.state import shared
from .environments import Table


class Replay(Table):
    """Logged choices, replayed by rejection sampling (Li, Chu, Langford and Wang, 2011).

    A row is used if the agent picks the logged arm and a coin with chance ``keep[row]`` comes up.
    With ``keep`` ∝ 1 / propensity, that is equally likely whichever arm the agent picks.
    """

    def __init__(
        self, contexts: Floats, arms: Indices, rewards: Floats, keep: Floats, order: str
    ) -> None:
        super().__init__(contexts, rewards[:, None], np.empty(0), order)  # no best is known
        self.arms, self.keep = shared(arms), shared(keep)

    def can_answer(self, arm: int) -> bool:
        return bool(self.rng.uniform() < self.keep[self.row] and arm == self.arms[self.row])

    def step(self, arm: int) -> tuple[float, float]:
        return self.rewards[self.row, 0], math.nan
