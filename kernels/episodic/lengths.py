"""The expected length of an episode, where moves lead only to states with nearby numbers.

States are eliminated in order, as by Grassmann, Taksar and Heyman (1985): the chance of leaving a
state is a sum, never one less the chance of staying, so that no digit is lost.
"""

import math

import numpy as np

from ..array_types import Floats, Indices, Ints
from ..compiler.state import State, filled, natural, shared
from .environments import Outcomes

# Past this, rounding swamps the solution; such a policy as good as never ends.
LONGEST_EXPECTED = 1e12
NEGLIGIBLE = 1e-60  # a chance that changes no digit, and would soon be a slow denormal


class Band(State):
    """No move changes the state's number by more than ``width``."""

    def __init__(self, outcomes: Outcomes, width: int) -> None:
        states = (len(outcomes.first) - 1) // outcomes.actions
        self.actions, self.width = natural(outcomes.actions), natural(width)
        self.slip, self.first = float(outcomes.slip), shared(outcomes.first)
        self.after, self.terminal = shared(outcomes.after), shared(outcomes.terminal)
        self.probability = shared(outcomes.probability)
        self.starts = shared(outcomes.starts)
        self.start_probability = shared(outcomes.start_probability)
        self.moves = filled((states, 2 * width + 1))  # from s to t at [s, width + t - s]
        self.ends, self.steps = filled(states), filled(states)  # No steps: it is not reached.
        self.reached = filled(states, dtype=np.int64)

    def solve(self, policies: Ints, phases: Ints, out: Floats) -> None:
        """``policies`` has an action for each run and state. Each must be sure to end."""
        for run in range(len(out)):
            starts = self.starts[phases[run]]
            self.explore(policies[run], starts)
            self.eliminate()
            out[run] = 0.0 if self.substitute() else math.nan
            for i in range(len(starts)):
                out[run] += self.start_probability[i] * self.steps[starts[i]]

    def explore(self, policy: Ints, starts: Indices) -> None:
        for state in range(len(self.steps)):
            self.steps[state] = 0.0
        count = i = 0
        for start in starts:
            count = self.reach(int(np.int64(start)), count)
        while i < count:
            state = self.reached[i]
            for action in range(self.actions):
                share = self.slip / self.actions + (1 - self.slip) * (action == policy[state])
                rule = state * self.actions + action
                for outcome in range(self.first[rule], self.first[rule + 1]):
                    chance, after = share * self.probability[outcome], np.int64(self.after[outcome])
                    if self.terminal[outcome]:
                        self.ends[state] += chance
                    elif chance > 0:
                        self.moves[state, self.width + after - state] += chance
                        count = self.reach(int(after), count)
            i += 1

    def reach(self, state: int, count: int) -> int:
        if self.steps[state] > 0:
            return count
        self.steps[state], self.ends[state], self.reached[count] = 1.0, 0.0, state
        for place in range(self.moves.shape[1]):
            self.moves[state, place] = 0.0
        return count + 1

    def eliminate(self) -> None:
        """Leave each state the mean steps until it ends or comes to a later one, and to which."""
        moves, ends, steps, width = self.moves, self.ends, self.steps, self.width
        for state in range(len(steps)):
            if steps[state] == 0:
                continue
            onward, leaving = moves[state, width + 1 :], ends[state]
            for chance in onward:
                leaving += chance
            ends[state] /= leaving
            steps[state] /= leaving
            for j in range(width):
                onward[j] = onward[j] / leaving if onward[j] > NEGLIGIBLE else 0.0
            for later in range(state + 1, min(state + width + 1, len(steps))):
                row = moves[later, width + state - later :]
                if steps[later] != 0 and row[0] > NEGLIGIBLE:
                    ends[later] += row[0] * ends[state]
                    steps[later] += row[0] * steps[state]
                    chance = row[0]
                    for j in range(width):
                        row[j + 1] += chance * onward[j]

    def substitute(self) -> bool:
        """Turn ``steps`` into whole lengths. Return whether none is too long."""
        steps, width = self.steps, self.width
        for state in range(len(steps) - 1, -1, -1):
            length = steps[state]
            if length > 0:
                for j in range(1, min(width + 1, len(steps) - state)):
                    length += self.moves[state, width + j] * steps[state + j]
                steps[state] = length
            if not length < LONGEST_EXPECTED:
                return False
        return True
