"""The base of every agent's and environment's settings."""

import dataclasses
import functools
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, dataclass_transform, get_type_hints

from ..errors import InputError, suggestion
from ..text import as_text
from .identity import identify
from .parameters import Parameter, word_column
from .problems import Family, Problem

INTERLEAVED = 8


@dataclass_transform(
    kw_only_default=True, frozen_default=True, field_specifiers=(dataclasses.field,)
)
class Settings:
    """A frozen dataclass whose fields are checked against their annotations."""

    kind: ClassVar[str]
    family: ClassVar[Family]
    # Raise it whenever the same settings and seed would give other numbers.
    revision: ClassVar[int] = 1
    measures: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        dataclasses.dataclass(frozen=True, kw_only=True)(cls)

    def __post_init__(self) -> None:
        for name, parameter in self.parameters().items():
            value = getattr(self, name)
            # A user's default may need converting too, as in `bonus: float = 1`.
            if value is not parameter.default or type(value) not in parameter.settled_types:
                object.__setattr__(self, name, parameter.check(value))

    @classmethod
    def parameters(cls) -> dict[str, Parameter]:
        return _parameters(cls)  # type: ignore[arg-type]

    @classmethod
    def create(cls, values: Mapping[str, Any], folder: Path | None = None) -> Self:
        """Make settings from a block of a sweep file that lies in ``folder``."""
        parameters = cls.parameters()
        for key in values:
            if key not in parameters:
                raise InputError(f"{cls.kind} has no {key!r}; {suggestion(key, parameters)}")
        for name, parameter in parameters.items():
            if parameter.required and name not in values:
                raise InputError(f"{cls.kind} needs {name}: {parameter.allowed}")
        files = {
            name: p.default for name, p in parameters.items() if p.types == {Path} and p.default
        }
        given = files | dict(values)
        return cls(**{key: parameters[key].check(value, folder) for key, value in given.items()})

    def values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.parameters()}

    def columns(self) -> dict[str, Any]:
        """The scalar parameters as ``runs`` holds them; see ``Parameter.columns``."""
        cells: dict[str, Any] = {}
        for name, parameter in self.parameters().items():
            if parameter.columns and (value := getattr(self, name)) is not None:
                is_number = isinstance(value, int | float) and not any(
                    value is word for word in parameter.words
                )
                if len(parameter.columns) == 2 and not is_number:
                    name = word_column(name)
                column_type = parameter.columns[name]
                cells[name] = as_text(value) if column_type is str else column_type(value)
        return cells

    def identity(self) -> str:
        """A hash of all that decides the numbers: values, files' contents and code revision."""
        return identify(self._code(), self.values())

    def require_identity(self, identity: str) -> None:
        try:
            unchanged = self.identity() == identity
        except OSError:
            unchanged = False
        if not unchanged:
            raise InputError(f"the data or code of {self.kind} has changed since the sweep began")

    @classmethod
    def _code(cls) -> str:
        return f"{cls.kind} {cls.revision}"


class Agent(Settings):
    # How many runs to give the kernel at once, for it to overlap their steps.
    interleaved: ClassVar[int] = INTERLEAVED
    reads_context: ClassVar[bool] = True

    @property
    def is_own(self) -> bool:
        """Whether it runs a user's code."""
        return False

    def check(self, problem: Problem) -> None:
        """Refuse an environment that this agent does not fit."""
        if problem.family != self.family:
            raise InputError(
                f"{self.kind} is {'an' if self.family == 'episodic' else 'a'} {self.family} agent,"
                f" and cannot run in an environment of the {problem.family} family"
            )

    def build(self, problem: Any) -> Any:
        """Return the kernel's state before the first step."""
        raise NotImplementedError


class Environment(Settings):
    def load(self) -> Problem:
        """Read and check any files, and work out what all runs share."""
        raise NotImplementedError


@functools.cache
def _parameters(cls: Any) -> dict[str, Parameter]:
    """A class's own parameters come before those that it inherits."""
    hints = get_type_hints(cls, include_extras=True)
    defaults = {field.name: field.default for field in dataclasses.fields(cls)}
    names = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
    return {
        name: Parameter(name, hints[name], defaults[name]) for name in names if name in defaults
    }
