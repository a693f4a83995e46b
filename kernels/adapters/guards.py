"""The bases of users' own agents and environments, which check all that those return.

A user's ``select``, ``reset`` and ``step`` are renamed with the prefix ``own_``.
"""

import math
from typing import Any

import numpy as np

from ..array_types import Floats
from ..bandit.agent import BanditAgent
from ..bandit.environments import BanditEnvironment
from ..compiler.optional import or_empty, with_second
from ..compiler.state import natural
from ..episodic.environments import EpisodicEnvironment
from ..numerics.checks import require_context, valid_choice, valid_reward, valid_state
from ..numerics.random import Seeded


class Own(Seeded):
    checks_bounds = True
    own_select: Any
    own_reset: Any
    own_step: Any

    def argmax(self, scores: Floats) -> int:
        """As `best`, for an array of any length and type."""
        top, index, ties = scores[0], 0, 0
        for i in range(len(scores)):
            index, top = (i, scores[i]) if scores[i] > top else (index, top)
        for score in scores:
            ties += not score < top
        if ties > 1 or math.isnan(top):
            if np.isnan(scores).any():
                raise ValueError("argmax was given a NaN score")
            for _ in range(self.rng.below(ties)):
                index += 1
                while scores[index] < top:
                    index += 1
        return index


class OwnBanditAgent(Own, BanditAgent):
    selects_purely = False

    def select(self, x: Floats) -> Any:
        return self.own_select(x)


class OwnEpisodicAgent(Own):
    actions: int

    def select(self, state: int) -> int:
        return valid_choice(self.own_select(state), self.actions)


class OwnEpisodicEnvironment(Own, EpisodicEnvironment):
    states: int

    def __init__(self) -> None:
        super().__init__()
        self.checked_state = natural()

    def observe(self) -> int:
        return self.checked_state

    def reset(self) -> None:
        self.checked_state = valid_state(self.own_reset(), self.states)

    def step(self, action: int) -> tuple[float, bool]:
        state, reward, terminated = self.own_step(action)
        self.checked_state = valid_state(state, self.states)
        return valid_reward(reward), bool(terminated)


class OwnBanditEnvironment(Own, BanditEnvironment):
    checked_context: Floats

    def reset(self) -> Floats:
        x = or_empty(self.own_reset())  # K-armed environments return None.
        require_context(x, len(self.checked_context))
        for i in range(len(x)):
            self.checked_context[i] = x[i]
        return self.checked_context

    def step(self, arm: int) -> tuple[float, float]:
        reward, regret = with_second(self.own_step(arm), math.nan)  # It may not know the regret.
        return valid_reward(reward), float(regret)
