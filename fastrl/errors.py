"""The error that users see for bad input."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

BACKSLASHES = r"in double quotes a backslash starts an escape, so write a path as 'C:\Users\me'"


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause."""


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Say where any ``InputError`` inside the block comes from."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error.__cause__


def suggestion(given: object, choices: Iterable[object]) -> str:
    """Point to the valid choice nearest to ``given``, or list the choices if none is near."""
    names = [str(choice) for choice in choices]
    if nearest := difflib.get_close_matches(str(given).lower(), names, n=1, cutoff=0.5):
        return f"did you mean {nearest[0]!r}?"
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return f"choose from: {listed}" if names else "there is nothing to choose from"
