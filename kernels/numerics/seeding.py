"""From a run's seed to the words that start its streams, bit for bit as NumPy's SeedSequence."""

import numpy as np
from numpy.typing import NDArray

from ..array_types import Ints
from ..compiler.jit import kernel
from ..compiler.state import State, filled, fixed

WORDS = 6  # three for a run's agent, then three for its environment
_POOL, _HALF = 4, 2**32 - 1
# The start and the multiplier of the hash that fills the pool, and of the one that draws from it.
_FILLING, _DRAWING = (0x43B0D7E5, 0x931E8875), (0x8B51F9DD, 0x58F38DED)
_MIX_LEFT, _MIX_RIGHT = 0xCA01F9DD, 0x4973F715


class Pool(State):
    """Melissa O'Neill's seed_seq_fe, whose numbers have 32 bits."""

    def __init__(self) -> None:
        self.pool, self.key = filled(fixed(_POOL), dtype=np.int64), 0

    def hashed(self, value: int, multiplier: int) -> int:
        value ^= self.key
        self.key = self.key * multiplier & _HALF
        return _folded(value * self.key)


@kernel
def _folded(value: int) -> int:
    value &= _HALF
    return value ^ value >> 16


def spread(state: Pool, seeds: Ints, words: NDArray[np.uint64]) -> None:
    """Fill a row of ``words`` for each seed."""
    pool = state.pool
    for run in range(len(seeds)):
        state.key, rest = _FILLING[0], seeds[run]
        for i in range(_POOL):
            pool[i] = state.hashed(rest & _HALF, _FILLING[1])
            rest >>= 32
        for source in range(_POOL):
            for i in range(_POOL):
                if i != source:
                    other = state.hashed(pool[source], _FILLING[1])
                    pool[i] = _folded(_MIX_LEFT * pool[i] - _MIX_RIGHT * other)
        state.key = _DRAWING[0]
        for i in range(WORDS):
            low = state.hashed(pool[2 * i % _POOL], _DRAWING[1])
            words[run, i] = low | state.hashed(pool[(2 * i + 1) % _POOL], _DRAWING[1]) << 32
