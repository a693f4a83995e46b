"""Winners that lie at the edge of what was tried, so that a better setting may lie beyond."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ..errors import InputError
from ..planning.axes import Range
from ..planning.blocks import Block
from ..settings import Agent
from ..settings.declared import parameters_of
from ..settings.parameters import Parameter
from ..text import counted, printable
from .tuned import AT_THE_EDGE

_MARGIN = 0.1  # of a range; noise and the gaps in a sample keep a winner from its very end
_LEAST_LIST = 3  # either of two values is an end
_MOST_NAMED = 5


def notices(
    blocks: Sequence[Block[Agent]], winners: Sequence[tuple[str, str, Agent]], environments: int
) -> list[str]:
    """``winners`` has each one's environment, block and settings."""
    places: dict[tuple[str, str, str, float], list[str]] = {}
    for environment, name, settings in winners:
        namesakes = [b for b in blocks if b.name == name and b.cls is type(settings.given)]
        for edge in _edges(namesakes, settings):
            places.setdefault((name, *edge), []).append(environment)
    findings: dict[str, list[str]] = {}
    for (name, key, side, end), where in places.items():
        few = len(where) <= _MOST_NAMED
        listed = ", ".join(where) if few else counted(len(where), "environment")
        finding = f"{key} near its {side} end, {end:g}" + f", in {listed}" * (environments > 1)
        findings.setdefault(name, []).append(finding)
    return [
        printable(f"{AT_THE_EDGE}{name} won with {'; '.join(found)}. Try a wider range.")
        for name, found in findings.items()
    ]


def _edges(blocks: list[Block[Agent]], settings: Agent) -> Iterator[tuple[str, str, float]]:
    for key, parameter in parameters_of(type(settings.given)).items():
        axes = [block.axes[key] for block in blocks if key in block.axes]
        value, ranges = getattr(settings.given, key), [a for a in axes if isinstance(a, Range)]
        tried = {
            number
            for axis in axes
            for number in ((axis.low, axis.high) if isinstance(axis, Range) else axis)
            if _is_number(number)
        }
        is_searched = len(tried) >= (2 if ranges else _LEAST_LIST) and key not in settings.idle
        if not (is_searched and _is_number(value)):
            continue
        for side, end, outward in ("low", min(tried), -1), ("high", max(tried), 1):
            is_near = value == end or any(_is_near(value, end, span) for span in ranges)
            if is_near and _can_pass(parameter, end, outward):
                yield key, side, end


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_near(value: float, end: float, span: Range) -> bool:
    if end not in (span.low, span.high) or not span.low <= value <= span.high:
        return False
    scale: Any = math.log if span.log else float
    return bool(abs(scale(value) - scale(end)) <= _MARGIN * (scale(span.high) - scale(span.low)))


def _can_pass(parameter: Parameter, end: float, outward: int) -> bool:
    """Nothing lies beyond an epsilon of 0, or a learning rate of 1."""
    step = 1 if parameter.is_integer else 1e-9 * (abs(end) or 1)
    try:
        parameter.check(end + outward * step)
    except InputError:
        return False
    return True
