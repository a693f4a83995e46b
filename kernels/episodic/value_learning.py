"""The value learners of Sutton and Barto, Reinforcement Learning: An Introduction (2018)."""

import numpy as np

from ..array_types import Floats
from ..compiler.state import filled, fixed, natural
from ..compiler.vector import opaque, rarely
from ..numerics.arrays import greatest, padded_size
from .selection import EpsilonGreedy, TabularAgent

# Products of many discounts are cut off here, since subnormal numbers are 20 times slower.
VANISHING = 1e-150


class ValueAgent(TabularAgent):
    def __init__(
        self, states: int, actions: int, learning_rate: float, discount: float, epsilon: float,
        initial_value: float,
    ) -> None:  # fmt: skip
        super().__init__(states, actions, initial_value, EpsilonGreedy(epsilon))
        self.learning_rate, self.discount = learning_rate, discount
        self.rules = states * padded_size(actions)

    def set_learning_rate(self, learning_rate: float) -> None:
        self.learning_rate = learning_rate

    def best_value(self, state: int, terminated: bool) -> float:
        return 0.0 if terminated else greatest(self.weights[state])

    def move(self, rule: int, target: float) -> None:
        q = self.weights.flat
        q[rule] += self.learning_rate * (target - q[rule])


class QLearning(ValueAgent):
    """Q(s, a) moves towards r + discount * max Q(s', .)"""

    def update(
        self, state: int, action: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        self.back_up(self.rule(state, action), reward, after, terminated)

    def back_up(self, rule: int, reward: float, after: int, terminated: bool) -> None:
        self.move(rule, reward + self.discount * self.best_value(after, terminated))


class DynaQ(QLearning):
    """Q-learning that also replays the last outcome of ``planning`` rules that it has tried."""

    def __init__(self, states: int, actions: int, planning: int, **learning: float) -> None:
        super().__init__(states, actions, **learning)
        self.planning = planning
        self.known = natural()
        self.entry_of = filled(self.rules, dtype=np.uint32)  # from 1; 0 for a rule never tried
        self.outcomes = filled((self.rules, fixed(4)), dtype=np.uint32)  # rule, after, terminated
        self.rewards = filled(self.rules)

    def update(
        self, state: int, action: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        rule = self.rule(state, action)
        self.back_up(rule, reward, after, terminated)
        if not self.entry_of[rule]:
            self.known += 1
            self.entry_of[rule] = self.known
        entry = np.uint32(self.entry_of[rule] - 1)
        outcome = self.outcomes[entry]
        outcome[0], outcome[1], outcome[2], self.rewards[entry] = rule, after, terminated, reward
        for _ in range(self.planning):
            replayed = self.rng.below(self.known)
            outcome = self.outcomes[replayed]
            self.back_up(outcome[0], self.rewards[replayed], outcome[1], outcome[2] != 0)


class Sarsa(ValueAgent):
    """Q(s, a) moves towards r + discount * Q(s', a'), where a' is the action it takes next."""

    def __init__(self, states: int, actions: int, **learning: float) -> None:
        super().__init__(states, actions, **learning)
        self.next_state, self.next_action = -1, natural()

    def select(self, state: int) -> int:
        if state == self.next_state:
            return self.next_action
        return self.selection.choose(self.weights[state], self.rng)

    def probabilities(self, state: int, chances: Floats) -> None:
        self.selection.chances(self.weights[state], chances)
        if state == self.next_state:
            for action in range(len(chances)):
                chances[action] = action == self.next_action

    def update(
        self, state: int, action: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        target = reward
        if not terminated:
            self.next_action = self.selection.choose(self.weights[after], self.rng)
            target += self.discount * self.weights[after, self.next_action]
        self.next_state = -1 if terminated or truncated else after
        self.learn(self.rule(state, action), target, terminated or truncated)

    def learn(self, rule: int, target: float, ended: bool) -> None:
        self.move(rule, target)


class SarsaLambda(Sarsa):
    """Sarsa with replacing traces: every rule moves by its trace times the step's error.

    A rule's trace is ``traces[i] * fading``, so that one multiplication fades them all.
    """

    def __init__(self, states: int, actions: int, trace: float, **learning: float) -> None:
        super().__init__(states, actions, **learning)
        self.decay, self.fading, self.largest_error = trace * self.discount, 1.0, 0.0
        self.count = natural()
        self.entry_of = filled(self.rules, dtype=np.uint32)  # from 1; 0 for a rule with no trace
        self.traced = filled(self.rules, dtype=np.uint32)
        self.traces = filled(self.rules)

    def learn(self, rule: int, target: float, ended: bool) -> None:
        q = self.weights.flat
        if not self.entry_of[rule]:
            self.traced[self.count] = rule
            self.count += 1
            self.entry_of[rule] = self.count
        self.traces[np.uint32(self.entry_of[rule] - 1)] = 1 / self.fading
        error = target - q[rule]
        if error:
            self.largest_error = max(self.largest_error, abs(error))
            change = self.learning_rate * error * self.fading
            traced, traces = self.traced, self.traces
            for i in range(self.count):
                q[traced[i]] += change * traces[i]
        self.fading *= 0.0 if ended else self.decay
        if self.fading < 1e-4:
            self.drop_vanished()

    def drop_vanished(self) -> None:
        """Forget the traces whose share of any error so far would be lost in rounding."""
        kept, reach = 0, 2.0**56 * self.learning_rate * self.largest_error
        for i in range(self.count):
            rule, trace = self.traced[i], self.traces[i] * self.fading
            self.entry_of[rule] = 0
            if trace > VANISHING and trace * reach >= abs(self.weights.flat[rule]) * (reach > 0):
                self.traced[kept], self.traces[kept] = rule, trace
                kept += 1
                self.entry_of[rule] = kept
        self.count, self.fading = kept, 1.0


class MonteCarlo(ValueAgent):
    """At an episode's end, Q(s, a) moves towards the return that followed its first use.

    The episode is kept in up to ``memory`` stretches of equal rewards. Each first use begins one.
    """

    def __init__(self, states: int, actions: int, memory: int, **learning: float) -> None:
        super().__init__(states, actions, **learning)
        self.count, self.last_reward = natural(), 0.0
        self.used = filled(self.rules, dtype=np.uint8)
        self.stretches = filled((memory + 2, fixed(4)))  # rule, is a first use, reward, steps

    def update(
        self, state: int, action: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        rule, count = self.rule(state, action), self.count
        if count + 1 == len(self.stretches):
            self.learn(self.best_value(state, False))  # Out of room: learn as if it were cut here.
            count = 0
        # The next stretch is always made ready, and kept only if it is needed: no branch.
        stretch, is_first = self.stretches[count], self.used[rule] == 0
        stretch[0], stretch[1], stretch[2], stretch[3] = rule, is_first, reward, 0.0
        self.count = count = count + (is_first | (reward != self.last_reward))
        self.used[rule], self.last_reward = 1, reward
        self.stretches[np.uint32(count - 1), 3] += 1
        if terminated or truncated:
            self.learn(self.best_value(after, terminated))

    def learn(self, value: float) -> None:
        for back in range(self.count):
            stretch = self.stretches[np.uint32(self.count - 1 - back)]
            for _ in range(int(stretch[3])):
                if rarely(not abs(value) > VANISHING**2):
                    value = 0.0 * opaque(0)  # by a branch, on which the next step need not wait
                value = stretch[2] + self.discount * value
            if stretch[1]:
                self.move(int(np.uint32(stretch[0])), value)
                self.used[np.uint32(stretch[0])] = 0
        self.count = 0
