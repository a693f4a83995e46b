"""Many Gamma draws at once."""

import math

import numpy as np

from ..array_types import Floats
from ..compiler.packs.marks import by_lane
from ..compiler.state import State, fixed, scratch, size
from ..compiler.vector import WIDTH, Number, at_least, fma, load, lowest_bit, sqrt, store
from .arrays import padded
from .random import SPARE_BITS, Stream


class Gammas(State):
    """``draws[i]`` ~ Gamma(prior + weight * counts[i], 1), as `Stream.gamma` would give them.

    The spare bits of each normal draw begin the uniform that tests it. With a bound that needs no
    logarithm, they nearly always settle the test, four draws at a time.
    """

    def __init__(self, count: int, prior: float, weight: float = 1.0) -> None:
        self.count, self.prior, self.weight = size(count), prior, weight
        self.boosted = fixed(prior < 1)  # The method needs a shape of at least 1.
        self.normals = self.leading = self.draws = scratch(padded(count))

    def draw(self, counts: Floats, rng: Stream) -> None:
        """If ``boosted``, each draw is for its shape plus 1; see `logarithm`."""
        normals, leading = self.normals, self.leading
        for i in range(self.count):
            bits = rng.bits()
            normals[i], leading[i] = rng.ziggurat(bits), np.int64(bits) >> 8 & SPARE_BITS - 1
        for i in range(0, len(normals), WIDTH):
            z, d = load(normals, i), self.shape(load(counts, i)) - 1 / 3
            t = z / sqrt(9 * d)
            store(self.draws, i, d * (1 + t) * ((1 + t) * (1 + t)))
            room = (SPARE_BITS - 1 - load(leading, i)) * (6 / SPARE_BITS)
            doubtful = 15 ^ (at_least(t, -0.5) & at_least(room, z * t * (z * t)))
            if doubtful:
                self.settle(i, doubtful, counts, rng)

    @by_lane
    def settle(self, first: int, doubtful: int, counts: Floats, rng: Stream) -> None:
        """Test in full the draws from ``first`` on whose bits are set."""
        while doubtful:
            i = first + lowest_bit(doubtful)
            doubtful &= doubtful - 1
            u = (self.leading[i] + rng.uniform()) / SPARE_BITS
            self.draws[i] = rng.gamma_from(self.shape(counts[i]), self.normals[i], u)

    def shape(self, count: Number) -> Number:
        return fma(self.weight, count, self.prior + self.boosted)

    def logarithm(self, i: int, counts: Floats, rng: Stream) -> float:
        """ln of a draw for the true shape, which may be so small that the draw would underflow."""
        shape = self.prior + self.weight * counts[i]
        return math.log(self.draws[i]) + self.boosted * math.log(1 - rng.uniform()) / shape  # type: ignore[no-any-return]
