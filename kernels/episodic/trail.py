"""The rules used so far in a sequence."""

import numpy as np

from ..compiler.state import State, filled, natural


class Trail(State):
    """A ring that holds at least the last ``memory`` steps."""

    def __init__(self, memory: int) -> None:
        self.mask = natural((1 << (memory - 1).bit_length()) - 1)
        self.rules = filled(self.mask + 1, dtype=np.uint32)
        self.length = natural()

    def add(self, rule: int) -> int:
        """Return the sequence's length."""
        t = self.length
        self.rules[t & self.mask] = rule
        self.length = t + 1
        return t + 1

    def rule(self, t: int) -> int:
        return self.rules[t & self.mask]  # type: ignore[no-any-return]

    def oldest(self, length: int) -> int:
        """The first step that it still holds, of a sequence this long."""
        return max(length - 1 - self.mask, 0)
