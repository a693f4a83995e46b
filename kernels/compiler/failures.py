"""Numba's report on code that it cannot compile, cut down to the cause and the place."""

import re

from numba.core.errors import NumbaError, UnsupportedBytecodeError

COMPILE_ERRORS: tuple[type[Exception], ...] = NumbaError, UnsupportedBytecodeError

_OURS = re.compile(r"(kernels|numba)[/\\].*\.py$|compiling\.py$")
# The lines with which Numba reports each caller on the way down to the cause.
_PREAMBLE = re.compile(
    r"Failed in nopython|No implementation of function Function\(<function|>>>|There are|- Of which"
    r"|Overload |With argument|Rejected as|(\w+Error: )?Failed in|- Resolution failure"
    r"|Internal error|\w+Error: *$"
)


def cause_and_place(error: Exception) -> tuple[str, str | None]:
    """The place is the first file and line outside the kernels and Numba, if there is one."""
    report = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    lines = [line.strip() for line in report.splitlines()]
    causes = [line for line in lines if line and not _PREAMBLE.match(line)]
    places = re.findall(r'File "(.+?)", line (\d+):', report)
    own = (f"{file}, line {line}" for file, line in places if not _OURS.search(file))
    return re.sub(r"_[0-9a-f]{12}\b", "", causes[0]), next(own, None)
