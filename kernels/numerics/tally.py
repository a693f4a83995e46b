"""Sums of measures, kept so that one huge value spoils no mean that it is not part of."""

from ..array_types import Floats, Ints
from ..compiler.jit import kernel
from ..compiler.state import State, filled, fixed

PARTS = 2  # rows after those of the marks: the sums before the last tenth, and within it


@kernel
def before_last_tenth(length: int) -> int:
    return length - (length + 9) // 10


class Tally(State):
    """The reward, then each own measure: summed since the last mark, and over this part."""

    def __init__(self, own_measures: int) -> None:
        self.sums = filled((fixed(1 + own_measures), fixed(2)))

    def add(self, index: int, value: float) -> None:
        self.sums[index, 0] += value
        self.sums[index, 1] += value

    def record(self, marks: Ints, mark: int, rows: Floats, first: int) -> None:
        """Write into the columns from ``first``."""
        turn = before_last_tenth(marks[-1])
        part = len(marks) + (marks[mark] > turn)
        for i in range(len(self.sums)):
            rows[mark, first + i], rows[part, first + i] = self.sums[i, 0], self.sums[i, 1]
            self.sums[i, 0] = 0.0
            if marks[mark] == turn:
                self.sums[i, 1] = 0.0
