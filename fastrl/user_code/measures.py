"""What a user's class declares of its measures."""

from collections.abc import Mapping
from typing import get_args

from ..errors import InputError, suggestion
from ..settings.declared import Declared
from ..settings.measures import LENGTH, REGRET, RETURN, REWARD, Direction, Measure
from ..settings.problems import Family

_JUDGES = {"bandit": (REGRET, REWARD), "episodic": (LENGTH, RETURN)}


def own_curves(cls: type[Declared]) -> tuple[Measure, ...]:
    """From ``measures``: names, or a dict of each name and which way is better."""
    if isinstance(given := cls.measures, str):
        raise InputError(f"{cls.kind}: measures must be a tuple, as in ({given!r},)")
    directions = given if isinstance(given, Mapping) else dict.fromkeys(given)
    for name, better in directions.items():
        if better not in (None, *get_args(Direction)):
            raise InputError(
                f"{cls.kind}: measures: {name} must be 'lower', 'higher' or None, not {better!r}"
            )
    return tuple(Measure(name, name, better) for name, better in directions.items())


def own_judge(cls: type[Declared], family: Family) -> Measure | None:
    """The curve that an environment names in ``judged_by``, for agents to be ranked by."""
    if (name := getattr(cls, "judged_by", None)) is None:
        return None
    known = {curve.name: curve for curve in (*_JUDGES[family], *own_curves(cls)) if curve.better}
    if not isinstance(name, str) or name not in known:
        problem = f"{name!r} is no measure with a direction"
        raise InputError(f"{cls.kind}: judged_by: {problem}; {suggestion(name, known)}")
    return known[name]
