"""From a ``kind`` to its settings class."""

from pathlib import Path
from types import ModuleType
from typing import TypeVar

from . import agents, envs
from .errors import InputError, suggestion
from .settings import Agent, Environment, Settings
from .settings.declared import Declared, DeclaredAgent, DeclaredEnvironment
from .user_code import references

S = TypeVar("S", bound=Settings)


def built_in(role: type[S]) -> dict[str, type[S]]:
    """The built-in agents or environments, by kind."""
    module: ModuleType = agents if role is Agent else envs
    return {cls.kind: cls for cls in (getattr(module, name) for name in module.__all__)}


BUILT_IN = frozenset([*built_in(Agent).values(), *built_in(Environment).values()])


def declared_as(role: type[Settings]) -> type[Declared]:
    """The base that users' classes in this role share with ours."""
    return DeclaredAgent if role is Agent else DeclaredEnvironment


def resolve(kind: object, role: type[S], folder: Path) -> type[Declared]:
    """``kind`` is a built-in name, ``"my_module:MyClass"`` or a class."""
    noun = "environment" if role is Environment else "agent"
    if isinstance(kind, str) and not references.is_reference(kind):
        known = built_in(role)
        if kind not in known:
            raise InputError(f"kind: there is no {noun} {kind!r}; {suggestion(kind, known)}")
        return known[kind]
    found = references.load(kind, folder) if isinstance(kind, str) else kind
    if not (isinstance(found, type) and issubclass(found, declared_as(role))):
        bases = f"a built-in {noun}, fastrl.Bandit{noun.title()} or fastrl.Episodic{noun.title()}"
        raise InputError(f"kind: {kind!r} must be a name, or a subclass of {bases}")
    return found
