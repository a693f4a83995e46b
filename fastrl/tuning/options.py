"""How to tune, checked."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import Field

from ..errors import InputError
from ..planning import limits
from ..settings.measures import Direction
from ..settings.parameters import checked
from .tuned import BUDGET, CONFIRM

# Each attempt has two stretches of seeds: one for its confirmation, and the next for its search.
_STRETCH = 10**9
_Runs = Annotated[int, Field(ge=2, le=limits.RUNS)]
_Attempt = Annotated[int, Field(ge=0, le=10**9)]


@dataclass(frozen=True)
class Options:
    budget: int = BUDGET
    confirm: int = CONFIRM
    measure: str | None = None
    better: Direction | None = None
    one_setting: bool = False
    attempt: int = 0

    def __post_init__(self) -> None:
        kinds: dict[str, Any] = {"budget": _Runs, "confirm": _Runs, "attempt": _Attempt}
        kinds |= {"measure": str | None, "better": Direction | None, "one_setting": bool}
        for name, kind in kinds.items():
            object.__setattr__(self, name, checked(name, kind, getattr(self, name)))
        if self.better and not self.measure:
            raise InputError("better: it says which way a measure is better, so name a measure too")

    def __str__(self) -> str:
        """As the command takes them."""
        given = ((name.replace("_", "-"), value) for name, value in vars(self).items() if value)
        return " ".join(f"--{name}" + f" {value}" * (value is not True) for name, value in given)

    @property
    def confirmation_seeds(self) -> range | list[int]:
        first = 2 * self.attempt * _STRETCH
        return list(range(first, first + self.confirm)) if first else range(self.confirm)

    def search_seeds(self, count: int) -> list[int]:
        first = (2 * self.attempt + 1) * _STRETCH
        return list(range(first, first + count))
