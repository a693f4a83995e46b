"""Sweeps in which not every agent meets every environment."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..errors import InputError, suggestion
from ..kernels.array_types import Ints
from ..settings import Agent, Environment
from .names import Named


def find_quota(
    environments: Sequence[Named[Environment]], agents: Sequence[Named[Agent]], seeds: int
) -> Ints | None:
    """How many seeds each agent runs in each environment, or None if all run them all."""
    if not any(agent.only_in for agent in agents):
        return None
    known: dict[str, list[int]] = {}
    for position, environment in enumerate(environments):
        for name in {environment.name: None, environment.block: None}:
            known.setdefault(name, []).append(position)
    quota = np.zeros((len(environments), len(agents)), np.int64)
    for position, agent in enumerate(agents):
        for name in agent.only_in or known:
            if name not in known:
                raise InputError(
                    f"agent {agent.block}: only_in: there is no environment {name!r};"
                    f" {suggestion(name, known)}"
                )
            quota[known[name], position] = seeds
    return quota


def share_names(agents: Sequence[Named[Agent]], quota: Ints) -> list[Named[Agent]]:
    """A block with at most one setting in each environment is one agent, and has one name."""
    members: dict[str, list[int]] = {}
    for position, agent in enumerate(agents):
        members.setdefault(agent.block, []).append(position)
    single = {
        block
        for block, positions in members.items()
        if len(positions) > 1 and np.count_nonzero(quota[:, positions], axis=1).max() == 1
    }
    return [replace(each, name=each.block) if each.block in single else each for each in agents]
