"""Bring the arrays of an agent saved in an earlier format up to date."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..errors import InputError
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
_RENAMED = {"mask": "trail.mask", "trail": "trail.rules", "length": "trail.length"}


def _from_format_1(agent: Agent, arrays: Arrays) -> Arrays:
    """It has scratch arrays, and does not count the outcomes that are due."""
    if type(agent) not in BUILT_IN:
        return arrays
    kept = {
        _RENAMED.get(n, n): array for n, array in arrays.items() if n not in _SCRATCH_OF_FORMAT_1
    }
    if agent.kind == "exp3":  # Any arm may be the one that it has just chosen.
        kept |= {"due": np.ones(arrays["arms"].item(), np.int64), "weight": np.array(1.0)}
    if "warmup" in arrays:
        kept["due"] = np.array(0, np.int64)
    for name, value in agent.parameter_values().items():  # Its digest leaves out the header.
        held = [a for key, a in kept.items() if key.split(".")[-1] == name and key != "rng.c"]
        is_idle = name == "epsilon" and getattr(agent, "selection", "") == "uniform"
        if (
            isinstance(value, float)
            and not is_idle
            and any(a.shape == () and a != value for a in held)
        ):
            raise InputError(f"it is damaged: its header and its arrays differ on {name}")
    return kept


# From each format to the next.
MIGRATIONS: dict[int, Callable[[Agent, Arrays], Arrays]] = {1: _from_format_1}
