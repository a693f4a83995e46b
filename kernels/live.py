"""One agent, called a step at a time. Bad input is refused before anything changes."""

import numpy as np

from .bandit.agent import Player
from .core.checks import require_context, valid_choice, valid_reward
from .core.random import Seeded, start_run
from .core.state import Floats, State
from .episodic.selection import Learner


class Seat(State):
    agent: Seeded

    def start(self, seed: np.ndarray) -> None:
        start_run(self.agent, seed)


class BanditSeat(Seat):
    agent: Player

    def __init__(self, agent: Player, arms: int, features: int) -> None:
        self.agent, self.arms, self.features = agent, arms, features

    def select(self, x: Floats) -> int:
        require_context(x, self.features)
        return valid_choice(self.agent.select(x), self.arms)

    def update(self, x: Floats, arm: int, reward: float) -> None:
        require_context(x, self.features)
        self.agent.update(x, arm, valid_reward(reward))

    def probabilities(self, x: Floats, chances: Floats) -> None:
        require_context(x, self.features)
        self.agent.probabilities(x, chances)  # type: ignore[attr-defined]

    def values(self, x: Floats, out: Floats) -> None:
        require_context(x, self.features)
        self.agent.values(x, out)  # type: ignore[attr-defined]

    def tally(self, x: Floats, counts: Floats, draws: int) -> None:
        for _ in range(draws):
            counts[self.select(x)] += 1


class EpisodicSeat(Seat):
    agent: Learner

    def __init__(self, agent: Learner, actions: int) -> None:
        self.agent, self.actions = agent, actions

    def select(self, state: int) -> int:
        return valid_choice(self.agent.select(state), self.actions)

    def update(
        self, state: int, action: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        self.agent.update(state, action, valid_reward(reward), after, terminated, truncated)

    def probabilities(self, state: int, chances: Floats) -> None:
        self.agent.probabilities(state, chances)

    def tally(self, state: int, counts: Floats, draws: int) -> None:
        for _ in range(draws):
            counts[self.select(state)] += 1
