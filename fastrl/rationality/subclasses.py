"""The reinforcement function of a `ProfitSharing`, or of a user's subclass of it."""

import inspect
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, NoReturn

from ..agents import ProfitSharing
from ..errors import InputError
from ..settings.declared import create, is_users, values_of
from ..user_code.classes import is_method
from ..user_code.drafts import plain_class
from ..user_code.snapshots import assigned_in


def is_profit_sharing(given: object) -> bool:
    return issubclass(given if isinstance(given, type) else type(given), ProfitSharing)


def credit_of(given: Any) -> Any:
    """A ratio, "linear" or f(t, reward, n). A class is taken with its defaults."""
    agent: Any = create(given, {}) if isinstance(given, type) else given
    cls = type(agent)
    if agent.visits != "every":
        _refuse(cls, f"which steps are {agent.visits} visits")
    inherited = agent.ratio if agent.credit == "geometric" else agent.credit
    if cls.reinforcement is ProfitSharing.reinforcement:
        return inherited
    function = _in_isolation(agent, _as_function(inherited)).reinforcement
    try:
        function(0, 1.0, 2)
    except InputError:
        raise
    except Exception:  # Reported with its arguments once it is checked.
        pass
    return function


def _as_function(credit: Any) -> Callable[..., Any]:
    if credit == "linear":
        return lambda t, reward, n: reward * (t + 1) / n
    return credit if callable(credit) else lambda t, reward, n: reward * credit ** (n - 1 - t)


def _in_isolation(agent: Any, inherited: Callable[..., Any]) -> Any:
    """An object of the agent's class that has only its methods, and what no run can change."""
    cls: Any = type(agent)
    members = [item for base in cls.__mro__[::-1] if is_users(base) for item in vars(base).items()]
    assigned = assigned_in(value.__code__ for _, value in members if inspect.isfunction(value))
    known = dict(members) | values_of(agent)
    steady = {
        name
        for name, value in known.items()
        if (is_method(value) or isinstance(value, int | float | str)) and name not in assigned
    }

    def read(self: Any, name: str) -> Any:
        if name == "_built_in":
            return SimpleNamespace(formula=SimpleNamespace(at=inherited))
        if name not in steady and not name.startswith("__"):
            _refuse(cls, f"self.{name}")
        return object.__getattribute__(self, name)

    watched = type(
        cls.__name__, (plain_class(cls),), {"__getattribute__": read}, has_parameters=False
    )
    isolated: Any = object.__new__(watched)
    vars(isolated).update(values_of(agent))
    return isolated


def _refuse(cls: type, what: str) -> NoReturn:
    raise InputError(
        f"{cls.__name__}'s credit depends on {what}, and only a function of t, the reward and n "
        "can be checked; run it with monitor=True to count its violations"
    )
