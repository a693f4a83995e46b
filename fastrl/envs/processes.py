"""Episodic environments given as a table of transitions."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray

from ..kernels.adapters.methods import EpisodicEnvironmentMethods
from ..kernels.episodic import environments
from ..settings import Environment
from ..settings.identity import identify
from ..settings.measures import LENGTH
from ..settings.parameters import Count, TableLike
from ..settings.problems import EpisodicProblem, default_max_steps
from .data import Encoding, Text

if TYPE_CHECKING:
    from ..inputs.transitions import Transitions


class MDP(Environment, EpisodicEnvironmentMethods):
    """Any finite Markov decision process."""

    kind, family = "mdp", "episodic"

    path: Annotated[
        TableLike, "a table of state, action, next state, probability, reward and terminal"
    ] = field(kw_only=False)
    start: Annotated[int | str | None, "the first state; by default that of the first row"] = None
    max_steps: Annotated[
        Count | None, "where an episode is cut; by default 1,000 x states, and at least 100,000"
    ] = None
    encoding: Encoding = "utf-8"
    text: Text = ()

    def identity(self) -> str:
        """Stored runs are repeated by identity, so an unused way of reading is no part of it."""
        values = self.parameter_values()
        for name in "encoding", "text":
            if values[name] == self.parameters()[name].default:
                del values[name]
        return identify(self._code(), values)

    def load(self) -> "MDPProblem":
        from ..inputs.transitions import read_mdp

        table = read_mdp(self.path, self.start, encoding=self.encoding, text=self.text)
        return _problem(table, self.max_steps)


class Gymnasium(Environment, EpisodicEnvironmentMethods):
    """One of Gymnasium's toy-text environments, read once from its transition table."""

    kind, family = "gymnasium", "episodic"

    id: Annotated[str, "such as 'FrozenLake-v1'"] = field(kw_only=False)
    options: Annotated[dict[str, Any] | None, "keywords for gymnasium.make"] = None
    max_steps: Annotated[Count | None, "where an episode is cut; by default its own limit"] = None

    def load(self) -> "MDPProblem":
        from ..inputs.transitions import read_gymnasium

        return _problem(read_gymnasium(self.id, self.options or {}), self.max_steps)


@dataclass(frozen=True, eq=False, kw_only=True)
class MDPProblem(EpisodicProblem):
    table: "Transitions"

    def build(self) -> environments.MDP:
        return environments.MDP(self.outcomes, self.table.reward)

    @property
    def outcomes(self) -> environments.Outcomes:
        table = self.table
        return environments.Outcomes(
            table.actions,
            table.first,
            table.after,
            table.probability,
            table.terminal,
            table.starts[None],
            table.start_probability,
        )


def _problem(table: "Transitions", max_steps: int | None) -> MDPProblem:
    return MDPProblem(
        states=table.states,
        actions=table.actions,
        max_steps=max_steps or table.max_steps or default_max_steps(table.states),
        reward_range=(table.reward.min(), table.reward.max()),
        judged_by=LENGTH if _pays_alike(table) else None,
        table=table,
    )


def _can_happen(table: "Transitions") -> NDArray[np.bool_]:
    """For each outcome. Tables often list moves out of the states at which episodes end."""
    is_entered = np.zeros(table.states, bool)
    is_entered[table.starts] = is_entered[table.after[~table.terminal]] = True
    return np.repeat(is_entered, np.diff(table.first[:: table.actions]))


def _pays_alike(table: "Transitions") -> bool:
    """Whether every episode that ends earns the same positive return, so that shorter is better."""
    possible = _can_happen(table)
    paid = np.unique(table.reward[possible & table.terminal])
    return len(paid) == 1 and paid[0] > 0 and not table.reward[possible & ~table.terminal].any()
