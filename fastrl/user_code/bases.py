"""The base classes of users' own agents and environments.

Annotated class attributes are the parameters. ``setup`` runs in Python and gives the object its
numbers and arrays; every other method is compiled.
"""

import inspect
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..errors import InputError
from ..kernels.adapters import guards
from ..kernels.array_types import Floats
from ..kernels.compiler.fingerprint import fingerprint
from ..kernels.compiler.state import shared
from ..kernels.numerics.random import Stream
from ..settings import Agent, Environment, Settings
from ..settings.measures import CURVES, TOTAL_STEPS
from ..settings.problems import BanditProblem, EpisodicProblem, Problem, default_max_steps
from .compiling import state_class
from .refusals import refuse_unseeded_draws, require_arguments

_GUARDED = {"select", "reset", "step"}
_TAKEN = {"run", "seed", "agent", "environment", "t", "error", TOTAL_STEPS.name, *CURVES}
_SWEEP_KEYS = {"kind", "name", "samples"}


class _Own(Settings):
    is_own: ClassVar[bool] = True
    _base: ClassVar[type[guards.Own]]
    _methods: ClassVar[dict[str, tuple[str, ...]]]  # those required, with their arguments

    if TYPE_CHECKING:

        @property
        def rng(self) -> Stream: ...

        def argmax(self, scores: Floats) -> int: ...

    def __init_subclass__(cls) -> None:
        cls.__annotations__ = inspect.get_annotations(cls, eval_str=True)
        super().__init_subclass__()
        cls.kind = vars(cls).get("kind", cls.__name__)

    @classmethod
    def _members(cls) -> dict[str, Any]:
        """What the user wrote, apart from the parameters."""
        written = [base for base in cls.__mro__[::-1] if not base.__module__.startswith("fastrl.")]
        return {
            name: value
            for base in written
            for name, value in vars(base).items()
            if not name.startswith("__") and name not in (*cls.parameters(), "kind")
        }

    @classmethod
    def _code(cls) -> str:
        return f"{cls.kind} {fingerprint(cls._members())}"

    def _set_up(self, **given: int) -> dict[str, Any]:
        """Check the class and run its ``setup``. Return the attributes that kernels can use."""
        members = self._members()
        for name, arguments in self._methods.items():
            if name not in members:
                raise InputError(f"{self.kind} needs a method {name}({', '.join(arguments)})")
            require_arguments(members[name], *arguments)
        if "setup" in members:
            refuse_unseeded_draws(members["setup"])
        draft: Any = type(self.kind, (), members)()
        vars(draft).update(self.values(), **given)
        try:
            if "setup" in members:
                draft.setup(*given.values())
        except Exception as error:
            raise InputError(f"{self.kind}.setup: {type(error).__name__}: {error}") from error
        constants = {name: value for name, value in members.items() if name != "measures"}
        usable = {name: _as_attribute(value) for name, value in (constants | vars(draft)).items()}
        attributes = {name: value for name, value in usable.items() if value is not None}
        self._check_names(attributes, members)
        return attributes

    def _check_names(self, attributes: dict[str, Any], members: dict[str, Any]) -> None:
        methods = {name for name, value in members.items() if inspect.isfunction(value)}
        clashes = attributes.keys() & {"rng", *dir(self._base), *methods}
        clashes |= self.parameters().keys() & (_SWEEP_KEYS | _TAKEN)
        clashes |= _TAKEN & set(self.measures)
        if clashes:
            raise InputError(f"{self.kind}: the name {min(clashes)!r} is taken; choose another")
        if isinstance(self.measures, str):
            raise InputError(f"{self.kind}: measures must be a tuple, as in ({self.measures!r},)")
        for name in self.measures:
            if not isinstance(attributes.get(name), int | float):
                raise InputError(f"{self.kind}: setup must set the measure self.{name} to a number")

    def _state(self, attributes: dict[str, Any]) -> Any:
        methods = {
            f"own_{name}" if name in _GUARDED else name: value
            for name, value in self._members().items()
            if inspect.isfunction(value) and name != "setup"
        }
        state = state_class(self.kind, self._base, methods | {"measures": tuple(self.measures)})()
        for name, value in attributes.items():
            is_shared = isinstance(value, np.ndarray) and not value.flags.writeable
            setattr(state, name, shared(value) if is_shared else value)
        return state


def _as_attribute(value: Any) -> Any:
    if isinstance(value, list | tuple | np.generic | np.ndarray):
        array = np.asarray(value)
        if array.dtype.kind not in "biuf":
            return None
        return array if array.ndim else array.item()
    return value if type(value) in (bool, int, float, str) else None


class BanditAgent(_Own, Agent):
    """The base class of your own bandit agent. Write these methods:

    - ``setup(arms, features)`` gives the agent its numbers and arrays.
    - ``select(x)`` returns an arm for the context ``x``.
    - ``update(x, arm, reward)`` learns that ``arm`` paid ``reward``.

    For a live agent's ``values`` and exact ``probabilities``, add ``values(x, out)`` and
    ``probabilities(x, out)``, which fill ``out``.
    """

    family, _base = "bandit", guards.OwnBanditAgent
    _methods: ClassVar = {"select": ("self", "x"), "update": ("self", "x", "arm", "reward")}

    def build(self, problem: BanditProblem) -> Any:
        return self._state(self._set_up(arms=problem.arms, features=problem.features))


class EpisodicAgent(_Own, Agent):
    """The base class of your own episodic agent. Write these methods:

    - ``setup(states, actions)`` gives the agent its numbers and arrays.
    - ``select(state)`` returns an action.
    - ``update(state, action, reward, next_state, terminated, truncated)`` learns from a step.

    An agent with a table called ``weights``, states x actions, also gets ``greedy_length`` in the
    built-in environments.
    """

    family, _base = "episodic", guards.OwnEpisodicAgent
    _methods: ClassVar = {
        "select": ("self", "state"),
        "update": ("self", "state", "action", "reward", "next_state", "terminated", "truncated"),
    }

    def build(self, problem: EpisodicProblem) -> Any:
        return self._state(self._set_up(states=problem.states, actions=problem.actions))


class _OwnEnvironment(_Own, Environment):
    _methods: ClassVar = {"reset": ("self",), "step": ("self", "action")}

    def _size(self, attributes: dict[str, Any], name: str, default: int | None = None) -> int:
        size = attributes.get(name, default)
        if not isinstance(size, int) or not (size > 0 or size == default):
            raise InputError(f"{self.kind}: setup must set self.{name} to a positive whole number")
        return size


class BanditEnvironment(_OwnEnvironment):
    """The base class of your own bandit environment. Write these methods:

    - ``setup()`` sets ``self.arms``, and ``self.features`` if there are contexts.
    - ``reset()`` begins each step, and returns its context or nothing.
    - ``step(arm)`` returns the reward, or ``reward, regret``.
    """

    family, _base = "bandit", guards.OwnBanditEnvironment

    def load(self) -> Problem:
        attributes = self._set_up()
        features = self._size(attributes, "features", 0)
        return _OwnBanditProblem(
            arms=self._size(attributes, "arms"),
            features=features,
            measures=tuple(self.measures),
            settings=self,
            attributes=attributes | {"checked_context": np.zeros(features)},
        )


class EpisodicEnvironment(_OwnEnvironment):
    """The base class of your own episodic environment. Write these methods:

    - ``setup()`` sets ``self.states`` and ``self.actions``, and may set ``self.max_steps``.
    - ``reset()`` begins an episode, and returns its first state.
    - ``step(action)`` returns ``next_state, reward, terminated``.
    """

    family, _base = "episodic", guards.OwnEpisodicEnvironment

    def load(self) -> Problem:
        attributes = self._set_up()
        states = self._size(attributes, "states")
        return _OwnEpisodicProblem(
            states=states,
            actions=self._size(attributes, "actions"),
            max_steps=self._size(attributes, "max_steps", default_max_steps(states)),
            measures=tuple(self.measures),
            settings=self,
            attributes=attributes,
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class _OwnProblem(Problem):
    is_own = True

    settings: _Own
    attributes: dict[str, Any]

    def build(self) -> Any:
        return self.settings._state(self.attributes)


@dataclass(frozen=True, eq=False, kw_only=True)
class _OwnBanditProblem(_OwnProblem, BanditProblem):
    pass


@dataclass(frozen=True, eq=False, kw_only=True)
class _OwnEpisodicProblem(_OwnProblem, EpisodicProblem):
    pass
