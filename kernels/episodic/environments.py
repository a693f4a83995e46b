"""Mazes, and any other environment given as a table of transitions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..array_types import Floats, Indices, Ints
from ..compiler.state import fixed, natural, shared
from ..compiler.vector import likely
from ..numerics.checks import valid_index
from ..numerics.random import Seeded

UNMAPPED = -1  # the phase of an environment that has left its table of transitions
INTO_GOAL = 1 << 31  # marks a move that ends the episode


class EpisodicEnvironment(Seeded):
    def observe(self) -> int:
        """What the agent sees now."""
        raise NotImplementedError

    def reset(self) -> None:
        raise NotImplementedError

    def step(self, action: int) -> tuple[float, bool]:
        """Return the reward, and whether the episode has ended."""
        raise NotImplementedError

    def phase(self) -> int:
        """Which of its phases holds now, in an environment that changes."""
        return 0


class Maze(EpisodicEnvironment):
    """``moves[phase, cell, action]`` is the next cell, and ``seen[phase, cell]`` how it looks."""

    def __init__(
        self,
        moves: Indices,
        start: int,
        change_at: int,
        slip: float,
        step_reward: float,
        seen: Indices | None,
    ) -> None:
        super().__init__()
        self.moves = shared(moves, fixed(4))
        self.origin = self.cell = natural(start)
        self.slips, self.slip = fixed(slip > 0), slip
        self.pays_steps, self.step_reward = fixed(step_reward != 0), step_reward
        self.changes, self.steps_to_change = fixed(len(moves) > 1), change_at
        self.aliased = fixed(seen is not None)
        self.seen = shared(moves[..., :0, 0] if seen is None else seen)

    def observe(self) -> int:
        return int(self.seen[self.phase(), self.cell]) if self.aliased else self.cell

    def reset(self) -> None:
        self.cell = self.origin

    def step(self, action: int) -> tuple[float, bool]:
        if self.slips:
            luck = self.rng.bits()
            slipped = np.int64(luck >> np.uint64(2)) < self.slip * 2.0**62
            action = int(np.int64(luck) & 3) if slipped else action
        move = self.moves[self.phase(), self.cell, action]
        if self.changes:
            self.steps_to_change -= 1
        if likely(move < INTO_GOAL):
            self.cell = move
            return self.step_reward if self.pays_steps else 0.0, False
        self.cell = move - INTO_GOAL
        return 1.0, True

    def place(self) -> int:
        return self.cell

    def move_to(self, place: int) -> None:
        self.cell = valid_index(place, self.moves.shape[1])

    def phase(self) -> int:
        return 1 if self.changes and self.steps_to_change <= 0 else 0


class Outcomes(NamedTuple):
    """Those of state s and action a run from ``first[s * actions + a]`` to the next such mark."""

    actions: int
    first: Ints
    after: Indices
    probability: Floats
    terminal: NDArray[np.bool_]
    starts: Indices  # a row of possible first states for each phase
    start_probability: Floats
    slip: float = 0.0  # in a maze, the chance that a random action replaces the chosen one
    places: Ints | None = None  # in a maze, each state's row and column

    def are_random(self) -> bool:
        return self.slip > 0 or len(self.after) >= len(self.first) or self.starts.shape[1] > 1


class MDP(EpisodicEnvironment):
    def __init__(self, outcomes: Outcomes, reward: Floats) -> None:
        super().__init__()
        self.actions, self.first = natural(outcomes.actions), shared(outcomes.first)
        self.after, self.probability = shared(outcomes.after), shared(outcomes.probability)
        self.reward, self.terminal = shared(reward), shared(outcomes.terminal)
        self.starts = shared(outcomes.starts[0])
        self.start_probability = shared(outcomes.start_probability)
        self.state = natural()

    def observe(self) -> int:
        return self.state

    def reset(self) -> None:
        self.state = int(self.starts[self.draw(self.start_probability, 0, len(self.starts))])

    def step(self, action: int) -> tuple[float, bool]:
        rule = np.uint32(self.state * self.actions + action)
        outcome = self.draw(self.probability, self.first[rule], self.first[rule + 1])
        self.state = int(self.after[outcome])
        return self.reward[outcome], self.terminal[outcome]

    def place(self) -> int:
        return self.state

    def move_to(self, place: int) -> None:
        self.state = valid_index(place, (len(self.first) - 1) // self.actions)

    def draw(self, probability: Floats, begin: int, end: int) -> np.uint64:
        chosen, luck = begin, self.rng.uniform()
        for i in range(begin, end - 1):
            luck -= probability[np.uint64(i)]
            chosen += luck >= 0
        return np.uint64(chosen)
