"""The base of every agent's and environment's settings."""

import dataclasses
import functools
import hashlib
import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self, dataclass_transform, get_type_hints

import numpy as np

from .errors import InputError, suggestion
from .parameters import Parameter

if TYPE_CHECKING:
    from .problems import Problem

Family = Literal["episodic", "bandit"]
LANES = 8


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
                    name = f"{name}_rule"
                column_type = parameter.columns[name]
                cells[name] = as_text(value) if column_type is str else column_type(value)
        return cells

    def identity(self) -> str:
        """A hash of all that decides the numbers: values, files' contents and code revision."""
        described = [(name, _describe(value)) for name, value in sorted(self.values().items())]
        return hashlib.sha256(repr([self._code(), described]).encode()).hexdigest()[:32]

    @classmethod
    def _code(cls) -> str:
        return f"{cls.kind} {cls.revision}"


class Agent(Settings):
    # How many runs to give the kernel at once, for it to overlap their steps.
    lanes: ClassVar[int] = LANES
    reads_context: ClassVar[bool] = True

    @property
    def is_own(self) -> bool:
        """Whether it runs a user's code."""
        return False

    def check(self, problem: "Problem") -> None:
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
    def load(self) -> "Problem":
        """Read and check any files, and work out what all runs share."""
        raise NotImplementedError


def as_text(value: Any) -> str:
    """A short, readable form of a value, for names and text columns."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Path):
        return value.name
    if isinstance(value, tuple):
        return f"[{', '.join(map(as_text, value))}]"
    if hasattr(value, "shape"):
        return "x".join(map(str, value.shape)) + " table"
    return str(getattr(value, "__name__", value))


@functools.cache
def _parameters(cls: Any) -> dict[str, Parameter]:
    """A class's own parameters come before those that it inherits."""
    hints = get_type_hints(cls, include_extras=True)
    defaults = {field.name: field.default for field in dataclasses.fields(cls)}
    names = [name for base in cls.__mro__ for name in inspect.get_annotations(base)]
    return {
        name: Parameter(name, hints[name], defaults[name]) for name in names if name in defaults
    }


def _describe(value: Any) -> object:
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, tuple | list):
        return [_describe(item) for item in value]
    if isinstance(value, dict):
        return [(key, _describe(item)) for key, item in value.items()]
    if isinstance(value, Path):
        with value.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    if isinstance(value, np.ndarray):
        content = np.ascontiguousarray(value).data
        return value.shape, value.dtype.str, hashlib.sha256(content).hexdigest()
    if not hasattr(value, "columns"):  # a function, or a value of a user's own type
        from .kernels.core.fingerprint import fingerprint

        return fingerprint(value)
    import pandas as pd

    # Cells may be anything, such as lists, but each has a text.
    cells = [col.map(repr) if col.dtype == object else col for _, col in value.items()]
    rows = np.array([pd.util.hash_pandas_object(column, index=False) for column in cells])
    return list(map(str, value.dtypes.items())), _describe(rows)
