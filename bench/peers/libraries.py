"""LinUCB from two libraries, through their own predict and partial_fit."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastrl.kernels.array_types import Floats

from . import Peer, scored, warmup_arms

Model = tuple[Callable[[Floats], Any], Callable[[Floats, Any, Floats], Any]]  # predict, learn


def _contextualbandits(agent: Any, arms: int, features: int) -> Model:
    from contextualbandits.online import LinUCB  # type: ignore[import-untyped]

    options = {"fit_intercept": False, "use_float": False, "ucb_from_empty": True, "njobs": 1}
    model = LinUCB(arms, alpha=agent.alpha, lambda_=agent.ridge, method="sm", **options)
    return model.predict, model.partial_fit


def _mabwiser(agent: Any, arms: int, features: int) -> Model:
    from mabwiser.mab import MAB, LearningPolicy  # type: ignore[import-untyped]

    model = MAB(list(range(arms)), LearningPolicy.LinUCB(agent.alpha, l2_lambda=agent.ridge))
    model.fit(np.arange(arms), np.zeros(arms), np.zeros((arms, features)))  # leaves the prior
    return model.predict, lambda x, chosen, rewards: model.partial_fit(chosen, rewards, x)


LIBRARIES = {"contextualbandits": _contextualbandits, "mabwiser": _mabwiser}


def lin_ucb(library: str, agent: Any, x: Floats, rewards: Floats) -> Peer:
    steps, arms = rewards.shape

    def choose() -> Any:
        predict, learn = LIBRARIES[library](agent, arms, x.shape[1])
        choices = warmup_arms(agent, steps, arms)
        for rows in np.arange(steps).reshape(-1, agent.batch):
            if choices[rows[-1]] < 0:
                choices[rows] = np.where(choices[rows] < 0, predict(x[rows]), choices[rows])
            learn(x[rows], choices[rows], rewards[rows, choices[rows]])
        return choices

    LIBRARIES[library](agent, arms, x.shape[1])  # so that its import is not timed
    return Peer(library, lambda seed: scored(rewards, choose()))
