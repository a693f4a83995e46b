"""Ways to take the arm with the best score, which wrap any rule and give the same choices."""

import math

from ..compiler.formulas import PerArm
from ..compiler.state import State, natural
from ..numerics.arrays import greatest
from ..numerics.choice import best, best_and_rival
from ..numerics.random import Stream


class Scan(State):
    """Looks at every arm."""

    _is_scratch = True

    def best(self, scores: PerArm, rng: Stream) -> int:
        return best(scores, rng)

    def greatest(self, scores: PerArm) -> float:
        return greatest(scores)

    def notice(self, arm: int, score: float) -> None:
        """This arm's score has changed."""

    def doubt(self) -> None:
        """Any arm's score may have changed."""


class Leader(Scan):
    """The last best arm, and a bound on all others' scores. While it beats that, it still leads."""

    def __init__(self) -> None:
        self.arm, self.score, self.rival = natural(), 0.0, math.inf

    def best(self, scores: PerArm, rng: Stream) -> int:
        return self.arm if self.leads() else self.elect(scores, rng)

    def greatest(self, scores: PerArm) -> float:
        return self.score if self.leads() else greatest(scores)

    def leads(self) -> bool:
        return self.score > self.rival

    def elect(self, scores: PerArm, rng: Stream) -> int:
        self.arm, self.score, self.rival = best_and_rival(scores, rng)
        return self.arm

    def notice(self, arm: int, score: float) -> None:
        if arm == self.arm:
            self.score = score
        else:
            self.rival = max(self.rival, score)

    def doubt(self) -> None:
        self.rival = math.inf
