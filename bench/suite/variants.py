"""Users' code, written as the manual teaches it."""

from dataclasses import replace
from typing import Any

import numpy as np

import fastrl

from .workloads import DYNA, Workload, first_of
from .worlds import Arms


class OwnQLearning(fastrl.EpisodicAgent):
    learning_rate: float = 0.1
    discount: float = 0.95
    epsilon: float = 0.1

    def setup(self, states: int, actions: int) -> None:
        self.q = np.zeros((states, actions))

    def select(self, state: int) -> int:
        if self.rng.uniform() < self.epsilon:
            return self.rng.below(self.actions)
        return self.argmax(self.q[state])

    def update(
        self, s: int, a: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        target = reward if terminated else reward + self.discount * self.q[after].max()
        self.q[s, a] += self.learning_rate * (target - self.q[s, a])


class OwnRSGRC(fastrl.EpisodicAgent):
    """RS with global reference conversion, after Ushida, Kono and Takahashi (2017)."""

    aleph: float = 1.0
    rate: float = 0.1
    discount: float = 0.9

    def setup(self, states: int, actions: int) -> None:
        self.q, self.now, self.later = (np.zeros((states, actions)) for _ in range(3))
        self.gained = self.expected = self.count = 0.0

    def select(self, s: int) -> int:
        aleph = self.q[s].max() - min(self.expected - self.aleph, 0.0)
        return self.argmax((self.now[s] + self.later[s]) * (self.q[s] - aleph))

    def update(
        self, s: int, a: int, reward: float, after: int, terminated: bool, truncated: bool
    ) -> None:
        b = self.argmax(self.q[after])
        self.q[s, a] += self.rate * (reward + self.discount * self.q[after, b] - self.q[s, a])
        self.now[s, a] += 1
        ahead = self.now[after, b] + self.later[after, b]
        self.later[s, a] += self.rate * (self.discount * ahead - self.later[s, a])
        self.gained += reward
        if terminated or truncated:
            kept = self.discount * self.count
            self.expected = (self.gained + kept * self.expected) / (1 + kept)
            self.count, self.gained = 1 + kept, 0.0


def passing_on(agent: Any) -> Any:
    """A subclass of a built-in, with its parameters, whose methods only call ``super()``."""
    parent: Any = type(agent)

    class Bandit(parent):  # type: ignore[misc]
        def select(self, x: Any) -> Any:
            return super().select(x)

        def update(self, x: Any, arm: int, reward: float) -> None:
            super().update(x, arm, reward)

    class Episodic(parent):  # type: ignore[misc]
        def select(self, state: int) -> Any:
            return super().select(state)

        def update(
            self, s: int, a: int, reward: float, after: int, terminated: bool, truncated: bool
        ) -> None:
            super().update(s, a, reward, after, terminated, truncated)

    return (Bandit if agent.family == "bandit" else Episodic)(**agent.parameter_values())


def lone(kind: str) -> Workload:
    """A built-in's first workload, with one long run."""
    workload = first_of(kind)
    length = 100_000 if kind.startswith("lin-") else 300_000
    length = 4_000_000 if isinstance(workload.world, Arms) else length
    return replace(workload, seeds=1, length=length, headline_targets=None)


class _OwnWorkload(Workload):
    @property
    def target(self) -> float:
        return 1


OWN: dict[str, Workload] = {
    "own Q-learning": _OwnWorkload(OwnQLearning(), DYNA, 30, 100_000),
    "own RS-GRC": _OwnWorkload(OwnRSGRC(), DYNA, 30, 100_000),
}


def users_workload(name: str) -> Workload:
    return OWN.get(name) or replace(lone(name), agent=passing_on(lone(name).agent))
