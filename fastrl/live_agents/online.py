"""One agent in the caller's own loop, on the same kernels as a sweep."""

import functools
import operator
from collections.abc import Mapping
from pathlib import Path
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from .. import registry
from ..envs.arms import MAX_ARMS
from ..errors import InputError
from ..kernels.adapters.live import BanditAdapter, EpisodicAdapter
from ..kernels.array_types import Floats
from ..kernels.compiler.entry import BOOL, FLOAT, INT, WORD, Entry, array, entry
from ..kernels.compiler.state import Rows, Template
from ..settings import Agent
from ..settings.problems import BanditProblem, EpisodicProblem, default_max_steps
from ..simulation.cohort import seed_words
from ..user_code.refusals import explaining_failure
from . import saving

DRAWS = 100_000  # to estimate probabilities that have no formula
_NO_CONTEXT = np.zeros(0)
AgentLike = Agent | Mapping[str, Any] | str


class LiveAgent:
    _situation: Any  # the compiled type of what the agent sees

    def __init__(self, agent: Agent, adapter: Any, choices: int, seed: int, **sizes: int) -> None:
        self.settings, self._sizes, self._choices = agent, sizes, choices
        self._adapter, self._kernel = type(adapter), type(adapter.agent)
        self._rows = Rows(Template(adapter), 1)
        self._address = int(self._rows.addresses[0])
        self._entry("start", array(WORD))(self._address, (seed_words(np.array([seed]))[0],))

    def __repr__(self) -> str:
        sizes = "".join(f", {name}={size}" for name, size in self._sizes.items())
        return f"fastrl.live({self.settings!r}{sizes})"

    def __reduce__(self) -> tuple[Any, ...]:
        """A plain copy would share this agent's memory by its address."""
        return _restored, (self.settings, self._sizes, self._state())

    def save(self, path: str | Path) -> None:
        """Write all that `fastrl.load_agent` needs to go on exactly from here."""
        saving.write(Path(path), self.settings, self._sizes, self._state())

    def _state(self) -> dict[str, Any]:
        views = self._rows.attributes()
        return {name[6:]: view[0, ...] for name, view in views if name.startswith("agent.")}

    def _entry(self, method: str, *argument_types: Any) -> Entry:
        with explaining_failure(self.settings.is_own):
            return entry(
                getattr(self._adapter, method), self._rows.template.layout, *argument_types
            )

    @functools.cached_property
    def _select(self) -> Entry:
        return self._entry("select", self._situation)

    def _probabilities(self, situation: Any) -> Floats:
        chances, types = np.zeros(self._choices), (self._situation, array(FLOAT))
        if hasattr(self._kernel, "probabilities"):
            self._entry("probabilities", *types)(self._address, (situation, chances))
            return chances
        # Draw choices, and put everything back but the stream after each that may change more.
        tally, row = self._entry("tally", *types, INT), self._rows.memory[0]
        before, stream = row.copy(), [self._state()[f"rng.{name}"] for name in "abc"]
        rounds, draws = (1, DRAWS) if getattr(self._kernel, "selects_purely", False) else (2000, 1)
        try:
            for _ in range(rounds):
                tally(self._address, (situation, chances, draws))
                drawn = [word.copy() for word in stream]
                row[:] = before
                for word, value in zip(stream, drawn, strict=True):
                    word[...] = value
        finally:
            row[:] = before
        return chances / (rounds * draws)


class LiveBanditAgent(LiveAgent):
    """A bandit agent from `fastrl.live`. ``x`` is the context; K-armed agents take None."""

    _situation = array(FLOAT)

    def __init__(self, agent: Agent, seed: int, arms: int, features: int = 0) -> None:
        if not 2 <= arms <= MAX_ARMS:
            raise InputError(f"arms must be from 2 to {MAX_ARMS:,}, not {arms}")
        problem = BanditProblem(arms=arms, features=features)
        agent.check(problem)
        self._features = features
        adapter = BanditAdapter(agent.build(problem), arms, features)
        super().__init__(agent, adapter, arms, seed, arms=arms, features=features)

    def select(self, x: ArrayLike | None = None) -> int:
        """Choose an arm."""
        return self._select(self._address, (self._context(x),))  # type: ignore[no-any-return]

    def update(self, x: ArrayLike | None, arm: int, reward: float) -> None:
        """Learn that ``arm`` paid ``reward``, whoever chose it."""
        arguments = self._context(x), _index("arm", arm, self._choices), _number(reward)
        self._update(self._address, arguments)

    def probabilities(self, x: ArrayLike | None = None) -> Floats:
        """The law of the next choice, from draws if it has no formula. It changes no choice."""
        return self._probabilities(self._context(x))

    def values(self, x: ArrayLike | None = None) -> Floats:
        """Each arm's estimated reward."""
        if not hasattr(self._kernel, "values"):
            raise InputError(f"{self.settings.kind} has no method values(x, out)")
        values = np.zeros(self._choices)
        self._entry("values", array(FLOAT), array(FLOAT))(self._address, (self._context(x), values))
        return values

    @functools.cached_property
    def _update(self) -> Entry:
        return self._entry("update", array(FLOAT), INT, FLOAT)

    def _context(self, x: ArrayLike | None) -> Floats:
        if not self._features:
            return _NO_CONTEXT
        if x is None and not self.settings.reads_context:
            return np.zeros(self._features)
        context = np.ascontiguousarray(x, np.float64)
        if x is None or context.shape != (self._features,):
            given = "None" if x is None else f"shape {context.shape}"
            raise InputError(f"x must be a context of {self._features} features, not {given}")
        return context


class LiveEpisodicAgent(LiveAgent):
    """An episodic agent from `fastrl.live`. States and actions are numbered from 0."""

    _situation = INT

    def __init__(self, agent: Agent, seed: int, states: int, actions: int, max_steps: int = 0):
        if min(states, actions) < 1:
            raise InputError("states and actions must be at least 1")
        max_steps = max_steps or default_max_steps(states)
        problem = EpisodicProblem(states=states, actions=actions, max_steps=max_steps)
        agent.check(problem)
        self._states = states
        adapter = EpisodicAdapter(agent.build(problem), actions)
        sizes = {"states": states, "actions": actions, "max_steps": max_steps}
        super().__init__(agent, adapter, actions, seed, **sizes)

    def select(self, state: int) -> int:
        """Choose an action."""
        arguments = (_index("state", state, self._states),)
        return self._select(self._address, arguments)  # type: ignore[no-any-return]

    def update(
        self,
        state: int,
        action: int,
        reward: float,
        next_state: int,
        terminated: bool,
        truncated: bool = False,
    ) -> None:
        """Learn from a step, whoever chose it. The two endings are as in Gymnasium."""
        step = (
            _index("state", state, self._states),
            _index("action", action, self._choices),
            _number(reward),
            _index("next_state", next_state, self._states),
            bool(terminated),
            bool(truncated),
        )
        self._update(self._address, step)

    def probabilities(self, state: int) -> Floats:
        """The law of the next choice, from draws if it has no formula. It changes no choice."""
        return self._probabilities(_index("state", state, self._states))

    @property
    def weights(self) -> Floats:
        """The agent's own table, states x actions: it changes as the agent learns."""
        weights: Floats | None = self._state().get("weights")
        if weights is None:
            raise AttributeError(f"{self.settings.kind} has no weights")
        return weights[..., : self._choices]

    @functools.cached_property
    def _update(self) -> Entry:
        return self._entry("update", INT, INT, FLOAT, INT, BOOL, BOOL)


@overload
def live(
    agent: AgentLike, *, arms: int, features: int | None = ..., seed: int = ...
) -> LiveBanditAgent: ...
@overload
def live(
    agent: AgentLike, *, states: int, actions: int, max_steps: int | None = ..., seed: int = ...
) -> LiveEpisodicAgent: ...
def live(agent: AgentLike, *, seed: int = 0, **sizes: int | None) -> LiveAgent:
    """An agent to call step by step. It draws as the run with this ``seed`` does in a sweep.

    ``agent`` is a kind, a dict like a sweep file's block, or settings. Bandits take ``arms`` and
    any ``features``; episodic agents take ``states``, ``actions`` and any ``max_steps``.
    """
    settings = _settings(agent)
    given = {name: _index(name, size, 2**62) for name, size in sizes.items() if size is not None}
    is_bandit = settings.family == "bandit"
    required, optional = (
        ({"arms"}, "features") if is_bandit else ({"states", "actions"}, "max_steps")
    )
    if given.keys() - {optional} != required:
        wanted = " and ".join(sorted(required, reverse=True))
        raise InputError(f"{settings.kind} takes {wanted}, and optionally {optional}")
    return (LiveBanditAgent if is_bandit else LiveEpisodicAgent)(
        settings, _index("seed", seed, 2**63), **given
    )


def load_agent(path: str | Path, agent: AgentLike | None = None) -> Any:
    """Read a saved live agent. One with your own code in it needs ``agent``, as `live` had it."""
    saved = saving.read(Path(path), None if agent is None else _settings(agent))
    try:
        return _restored(*saved)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _restored(settings: Agent, sizes: dict[str, Any], state: dict[str, Any]) -> LiveAgent:
    agent: LiveAgent = live(settings, **sizes)
    saving.restore(agent._state(), state)
    return agent


def _settings(agent: AgentLike) -> Agent:
    if isinstance(agent, Agent):
        return agent
    values = dict(agent) if isinstance(agent, Mapping) else {"kind": agent}
    if "kind" not in values:
        raise InputError("the agent needs a kind, as in {'kind': 'ucb1'}")
    values.pop("name", None)
    return registry.resolve(values.pop("kind"), Agent, Path()).create(values)


def _index(name: str, value: Any, count: int) -> int:
    try:
        if 0 <= (index := operator.index(value)) < count:
            return index
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number from 0 to {count - 1}, not {value!r}")


def _number(reward: Any) -> float:
    try:
        return float(reward)
    except (TypeError, ValueError):
        raise InputError(f"reward must be a number, not {reward!r}") from None
