"""Why a user's code does not compile, in the user's terms."""

import re
from pathlib import Path
from typing import Any

from numba.core.errors import NumbaError, UnsupportedBytecodeError

NUMBA_ERRORS: tuple[type[Exception], ...] = NumbaError, UnsupportedBytecodeError

_TERMS = {
    r"\x1b\[[0-9;]*m": "",
    r"Failed in nopython mode pipeline.*": "",
    r"_[0-9a-f]{12}\b": "",
    r"Literal\[(\w+)\]\(.*?\)": r"\1",
    r"(?:readonly )?array\((\w+), (\d)d, \w\)": r"\2-D array of \1",
    r"\b(int|float)64\b": r"\1",
    r"unicode_type": "str",
    r"(?s)No implementation of function.*?>>> (.*?)\n.*": r"\1 is not supported",
    r"(?s)- Resolution failure for literal arguments:\s*": "",
    r"(?:static_)?[gs]etitem\((.*) is not": r"indexing with these types (\1 is not",
    r"Cannot unify (.*) for '(\w+).*": r"the variable \2 is both \1, and must keep one type",
    r"Untyped global name '(\w+)': Cannot determine Numba type of <class '(.*)'>": (
        r"\1 is a \2, which compiled code cannot use"
    ),
}


class Refused(Exception):
    """Not one of Numba's errors, so that it reaches the caller as it is."""

    def __init__(self, cause: str, loc: Any) -> None:
        super().__init__(cause)
        self.cause, self.place = cause, place_of(loc)


def place_of(loc: Any) -> str:
    return f"{Path(loc.filename).name}, line {loc.line}"


def cause_of(error: Exception) -> str:
    """The first line of Numba's report that says something."""
    report = str(error)
    for term, plainer in _TERMS.items():
        report = re.sub(term, plainer, report)
    return next(line.strip() for line in report.splitlines() if line.strip())
