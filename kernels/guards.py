"""The bases of users' own agents and environments, which check all that those return.

A user's ``select``, ``reset`` and ``step`` are renamed with the prefix ``own_``.
"""

import math
from typing import Any

import numpy as np
from numba import extending, types

from .bandit.agent import Player
from .bandit.environments import Bandit
from .core.checks import require_context, valid_choice, valid_reward, valid_state
from .core.jit import OPTIONS
from .core.random import Seeded
from .core.state import Floats, natural
from .episodic.environments import World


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


class OwnPlayer(Own, Player):
    selects_purely = False

    def select(self, x: Floats) -> Any:
        return self.own_select(x)


class OwnLearner(Own):
    actions: int

    def select(self, state: int) -> int:
        return valid_choice(self.own_select(state), self.actions)


class OwnWorld(Own, World):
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


class OwnBandit(Own, Bandit):
    checked_context: Floats

    def reset(self) -> Floats:
        x = _as_context(self.own_reset())
        require_context(x, len(self.checked_context))
        for i in range(len(x)):
            self.checked_context[i] = x[i]
        return self.checked_context

    def step(self, arm: int) -> tuple[float, float]:
        reward, regret = _with_regret(self.own_step(arm))
        return valid_reward(reward), float(regret)


def _as_context(x: Any) -> Any:
    """K-armed environments return None."""


def _with_regret(outcome: Any) -> Any:
    """Environments that cannot know the regret return the reward alone."""


_NO_CONTEXT = np.zeros(0)


@extending.overload(_as_context, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _choose_as_context(x: Any) -> Any:
    return (lambda x: _NO_CONTEXT) if x == types.none else (lambda x: x)


@extending.overload(_with_regret, jit_options=OPTIONS, strict=False)  # type: ignore[untyped-decorator]
def _choose_with_regret(outcome: Any) -> Any:
    return (lambda x: x) if isinstance(outcome, types.BaseTuple) else (lambda x: (x, math.nan))
