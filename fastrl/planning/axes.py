"""The values that one key of a block stands for: one, a list or a range."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError, blaming, suggestion
from ..settings.parameters import Count, Parameter
from . import limits
from .spec import unwrapped

_RANGE_KEYS = {
    "low": Parameter("low", float, MISSING),
    "high": Parameter("high", float, MISSING),
    "points": Parameter("points", Count, None),
    "log": Parameter("log", bool, False),
}


@dataclass(frozen=True)
class Range:
    integer: bool
    low: float
    high: float
    points: int | None = None
    log: bool = False

    def at(self, shares: NDArray[np.float64]) -> list[Any]:
        """The values that lie these shares of the way from ``low`` to ``high``."""
        values = self._spread(shares)
        if self.integer:
            return [round(value) for value in values.tolist()]
        # Rounded, so that 0.3 is the same number in every range and list, and its runs are reused.
        inside = (float(f"{value:.12g}") for value in values.tolist())
        return [min(max(value, self.low), self.high) for value in inside]

    def grid(self) -> list[Any]:
        return list(dict.fromkeys(self.at(self._shares())))

    def __len__(self) -> int:
        shares = self._shares()
        return len(np.unique(self._spread(shares).round()) if self.integer else shares)

    def _shares(self) -> NDArray[np.float64]:
        return np.linspace(0, 1, self.points or 0)

    def _spread(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.log:
            return self.low ** (1 - shares) * self.high**shares
        values = (1 - shares) * self.low + shares * self.high
        rounding_error = 1e-15 * max(abs(self.low), abs(self.high))
        return np.where((abs(values) < rounding_error) & (shares > 0) & (shares < 1), 0.0, values)


def read_axis(parameter: Parameter, given: Any, folder: Path) -> list[Any] | Range:
    """A range, or the checked values."""
    if isinstance(given, Mapping) and dict not in parameter.types:
        with blaming(parameter.name):
            span = _read_range(given, parameter)
        for end in span.at(np.array([0.0, 1.0])):
            parameter.check(end)
        return span
    takes_arrays = np.ndarray in parameter.types
    given = given if takes_arrays else unwrapped(given)
    if isinstance(given, range) or (isinstance(given, np.ndarray) and not takes_arrays):
        limits.require(len(given), limits.SETTINGS, f"values of {parameter.name}", "use fewer")
        given = np.asarray(given).tolist()
    if not isinstance(given, list | tuple):
        return [parameter.check(given, folder)]
    if parameter.is_list or takes_arrays:
        try:
            return [parameter.check(given, folder)]
        except InputError:
            if not any(isinstance(item, list | tuple | np.ndarray) for item in given):
                raise
    if not given:
        raise InputError(f"{parameter.name}: the list is empty")
    return [parameter.check(item, folder) for item in given]


def sobol(axes: Sequence[list[Any] | Range], samples: int) -> list[tuple[Any, ...]]:
    """The first ``samples`` points of the Sobol sequence, so a larger sample holds a smaller."""
    from scipy.stats import qmc

    # Unscrambled, the points do not depend on a generator that might change between versions.
    shares = qmc.Sobol(len(axes), scramble=False).random_base2((samples - 1).bit_length())
    columns = [
        axis.at(along) if isinstance(axis, Range) else [axis[int(s * len(axis))] for s in along]
        for axis, along in zip(axes, shares[:samples].T, strict=True)
    ]
    return list(zip(*columns, strict=True))


def _read_range(given: Mapping[str, Any], parameter: Parameter) -> Range:
    if not parameter.types & {int, float}:
        raise InputError(f"must be {parameter.allowed}, not a range")
    for key in given:
        if key not in _RANGE_KEYS:
            raise InputError(f"a range has no {key!r}; {suggestion(key, _RANGE_KEYS)}")
    if "low" not in given or "high" not in given:
        raise InputError("a range needs low and high")
    span = Range(parameter.is_integer, **{key: _RANGE_KEYS[key].check(given[key]) for key in given})
    if span.low > span.high:
        raise InputError(f"low ({span.low:g}) is above high ({span.high:g})")
    if span.log and span.low <= 0:
        raise InputError("a range with log = true must lie above 0")
    if span.points == 1 and span.low != span.high:
        raise InputError("a range includes both ends, so it needs at least 2 points")
    limits.require(span.points or 0, limits.SETTINGS, "points", "use fewer")
    return span
