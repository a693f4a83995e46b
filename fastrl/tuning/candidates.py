"""The settings of a block that a search tries."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..errors import InputError, blaming
from ..planning import limits
from ..planning.axes import Range
from ..planning.blocks import Block
from ..settings import Agent
from .sample import sample

# With one axis, and with more. Few points cover one, and leave more seeds to tell them apart.
_RUNS_PER_POINT = 44, 11
_LEAST_POINTS, _MOST_POINTS = 4, 4096
_RUNS_PER_SETTING = 2  # the least with which halving still has runs for every round


def candidates(blocks: Sequence[Block[Agent]], budget: int, attempt: int = 0) -> list[Block[Agent]]:
    """A block for each setting to try. Blocks of one name are one agent, and share its budget."""
    namesakes = Counter((block.name, block.only_in) for block in blocks)
    found = []
    for block in blocks:
        # Sorted, so that the order of the file's lines does not change the sample.
        keys = sorted(key for key, axis in block.axes.items() if _size(axis) > 1)
        fixed = {key: _values(axis) for key, axis in block.axes.items() if key not in keys}
        runs = budget // namesakes[block.name, block.only_in]
        with blaming(block.place):
            points = _points([block.axes[key] for key in keys], block.samples, runs, attempt)
        for point in points:
            chosen = {key: [value] for key, value in zip(keys, point, strict=True)}
            found.append(replace(block, axes=block.axes | fixed | chosen, samples=None))
    return found


def _points(
    axes: list[list[Any] | Range], samples: int | None, runs: int, attempt: int
) -> Sequence[tuple[Any, ...]]:
    """Every combination if the runs allow that, and otherwise a Sobol sample."""
    most = runs // _RUNS_PER_SETTING
    combinations = math.prod(map(_size, axes))
    if combinations <= min(samples or max(most, 1), limits.SETTINGS):
        return list(itertools.product(*map(_values, axes)))
    afforded = max(runs // _RUNS_PER_POINT[: len(axes)][-1], min(_LEAST_POINTS, most), 2)
    # A power of two covers the ranges evenly.
    count = samples or min(2 ** (afforded.bit_length() - 1), _MOST_POINTS)
    limits.require(count, limits.SETTINGS, "settings", "use fewer samples")
    if count > most:
        needed = count * _RUNS_PER_SETTING
        raise InputError(
            f"trying {count:,} settings takes {needed:,} runs, and the budget gives it {runs:,}"
        )
    return sample(axes, count, attempt)


def _size(axis: list[Any] | Range) -> float:
    if not isinstance(axis, Range):
        return len(axis)
    if axis.integer or axis.low == axis.high:
        return round(axis.high) - round(axis.low) + 1
    return math.inf


def _values(axis: list[Any] | Range) -> list[Any]:
    """Those of an axis that has only so many."""
    if not isinstance(axis, Range):
        return axis
    return list(range(round(axis.low), round(axis.high) + 1)) if axis.integer else [axis.low]
