"""Bring the arrays of an agent saved in an earlier format up to date."""

from collections.abc import Callable
from typing import Any

from ..registry import BUILT_IN
from ..settings import Agent

Arrays = dict[str, Any]

_SCRATCH_OF_FORMAT_1 = {
    *("scores", "savings", "rule.weights", "selection.odds"),
    *("model.values", "model.inverses.y", "reliability.logits", "reliability.shares"),
    *(f"monitor.{name}" for name in ("visited", "effective", "k", "credits")),
    *(f"bonuses.{name}" for name in ("factors", "lows", "scores", "factorised")),
    *(
        f"{part}.{name}"
        for part in ("a", "b", "gammas")
        for name in ("normals", "leading", "draws")
    ),
}


def _drop_scratch(agent: Agent, arrays: Arrays) -> Arrays:
    if type(agent) not in BUILT_IN:
        return arrays
    return {name: array for name, array in arrays.items() if name not in _SCRATCH_OF_FORMAT_1}


# From each format to the next.
MIGRATIONS: dict[int, Callable[[Agent, Arrays], Arrays]] = {1: _drop_scratch}
