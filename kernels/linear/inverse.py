"""Each arm's P = A^-1, where A = ridge I + Σ x x', kept by Sherman-Morrison updates:

    y = P x        u = y / sqrt(1 + x'y)        P -= u u'

P is symmetric, so only its lower triangle is stored, as 4 x 4 tiles in reading order. The last
``depth`` vectors u are left pending, so P is really ``tiles - Σ u u'``. Each is subtracted during
a later product P x, and up to ``depth`` contexts then need only one pass over the tiles.
"""

import math

import numpy as np

from ..core.arrays import add_scaled, dot, set_scaled
from ..core.jit import kernel
from ..core.state import Floats, Ints, State, filled
from ..core.vector import WIDTH, Vector, fma, load, splat, store, total, totals

TILE = WIDTH * WIDTH
Four = tuple[Vector, Vector, Vector, Vector]


def packed_size(size: int) -> int:
    return size * (size + WIDTH) // 2


@kernel
def position(row: int, column: int) -> int:
    """Where P[row, column] lies among the tiles, for column <= row."""
    i, j = row // WIDTH, column // WIDTH
    return (i * (i + 1) // 2 + j) * TILE + row % WIDTH * WIDTH + column % WIDTH


class Inverses(State):
    def __init__(self, arms: int, size: int, depth: int, ridge: float) -> None:
        self.ridge = ridge
        self.tiles = filled((arms, packed_size(size)))
        self.pending = filled((arms, depth, size))
        self.oldest = filled(arms, dtype=np.uint32)
        self.products = filled((depth, size))

    def start(self, features: int) -> None:
        for tiles in self.tiles:
            for i in range(features):
                tiles[position(i, i)] = 1 / self.ridge

    def begin(self, arm: int, contexts: Floats, rows: Ints) -> None:
        """Make the one pass that up to ``depth`` rows need. Then `absorb` each of them, in order."""
        tiles, pending, at = self.tiles[arm], self.pending[arm], 0
        for i in range(0, contexts.shape[1], WIDTH):
            slot = self.oldest[arm]
            for n in range(len(rows)):
                x = contexts[np.uint32(rows[n])]
                subtract_and_multiply(tiles, at, i, pending[slot], x, self.products[n])
                slot = self.following(slot)
            at += (i + WIDTH) * WIDTH

    def absorb(self, arm: int, n: int, x: Floats) -> tuple[Floats, float]:
        """Add x x' to A. Return y = P x and x'P x, as they were before."""
        pending, slot, y = self.pending[arm], self.oldest[arm], self.products[n]
        for other in range(len(pending)):
            if other != slot:
                add_scaled(y, -dot(pending[other], x), pending[other])
        form = dot(x, y)
        set_scaled(pending[slot], 1 / math.sqrt(1 + form), y)
        self.oldest[arm] = self.following(slot)
        return y, form

    def following(self, slot: int) -> np.uint32:
        return np.uint32(slot + 1 if slot + 1 < self.pending.shape[1] else 0)

    def form(self, arm: int, x: Floats) -> float:
        """x'P x"""
        tiles, at, sums = self.tiles[arm], 0, splat(0.0)
        for i in range(0, len(x), WIDTH):
            y = zeros()
            for j in range(0, i, WIDTH):
                y = accumulate(y, tile(tiles, at), load(x, j))
                at += TILE
            # The tiles left of the diagonal stand for their mirror images too.
            y = accumulate(y, tile(tiles, at), 0.5 * load(x, i))
            at += TILE
            sums = fma(totals(y[0], y[1], y[2], y[3]), load(x, i), sums)
        form = 2 * total(sums)
        for slot in range(self.pending.shape[1]):
            form -= dot(self.pending[arm, slot], x) ** 2
        return form


@kernel
def subtract_and_multiply(tiles: Floats, at: int, i: int, u: Floats, x: Floats, y: Floats) -> None:
    """P -= u u' and y = P x, for rows i to i + 3 and the columns that mirror them."""
    minus_u = splat(-u[i]), splat(-u[i + 1]), splat(-u[i + 2]), splat(-u[i + 3])
    x0, x1, x2, x3 = splat(x[i]), splat(x[i + 1]), splat(x[i + 2]), splat(x[i + 3])
    sums = zeros()
    for j in range(0, i, WIDTH):
        p = subtract(tiles, at + j * WIDTH, minus_u, load(u, j))
        sums = accumulate(sums, p, load(x, j))
        store(y, j, fma(p[3], x3, fma(p[2], x2, fma(p[1], x1, fma(p[0], x0, load(y, j))))))
    sums = accumulate(sums, subtract(tiles, at + i * WIDTH, minus_u, load(u, i)), load(x, i))
    store(y, i, totals(sums[0], sums[1], sums[2], sums[3]))


@kernel
def subtract(tiles: Floats, at: int, minus_u: Four, u: Vector) -> Four:
    p = accumulate(tile(tiles, at), minus_u, u)
    store(tiles, at, p[0])
    store(tiles, at + 4, p[1])
    store(tiles, at + 8, p[2])
    store(tiles, at + 12, p[3])
    return p


@kernel
def tile(tiles: Floats, at: int) -> Four:
    return load(tiles, at), load(tiles, at + 4), load(tiles, at + 8), load(tiles, at + 12)


@kernel
def accumulate(sums: Four, rows: Four, x: Vector) -> Four:
    a, b, c, d = sums
    return fma(rows[0], x, a), fma(rows[1], x, b), fma(rows[2], x, c), fma(rows[3], x, d)


@kernel
def zeros() -> Four:
    return splat(0.0), splat(0.0), splat(0.0), splat(0.0)
