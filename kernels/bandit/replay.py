"""A log of choices as an environment."""

import math

from ..array_types import Floats, Indices
from ..compiler.state import shared
from .environments import BanditEnvironment


class Replay(BanditEnvironment):
    """Logged choices, replayed by rejection sampling (Li, Chu, Langford and Wang, 2011).

    A row is used if the agent picks the logged arm and a coin with chance ``keep[row]`` comes up.
    With ``keep`` ∝ 1 / propensity, that is equally likely whichever arm the agent picks.
    """

    def __init__(self, contexts: Floats, arms: Indices, rewards: Floats, keep: Floats) -> None:
        super().__init__()
        self.contexts, self.arms = shared(contexts), shared(arms)
        self.rewards, self.keep = shared(rewards), shared(keep)
        self.row = -1

    def reset(self) -> Floats:
        self.row += 1
        return self.contexts[self.row]  # type: ignore[no-any-return]

    def can_answer(self, arm: int) -> bool:
        return bool(self.rng.uniform() < self.keep[self.row] and arm == self.arms[self.row])

    def step(self, arm: int) -> tuple[float, float]:
        return self.rewards[self.row], math.nan
