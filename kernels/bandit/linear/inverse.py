"""Each arm's P = A^-1, where A = ridge I + Σ x x', kept by Sherman-Morrison updates:

    y = P x        u = y / sqrt(1 + x'y)        P -= u u'

P is symmetric, so only its lower triangle is stored, as 4 x 4 tiles in reading order. Writing a
large one is slower than reading it, so several vectors u wait to be subtracted in one pass. Until
then, P is ``tiles - Σ u u'``.

Collinear features leave entries of P near 1 / ridge while the updates keep shrinking, until much
of each is lost in rounding. Once that shows, what is lost is carried over, as in Kahan summation.
"""

import numpy as np

from ...array_types import Floats
from ...compiler.jit import kernel
from ...compiler.state import State, filled, fixed, scratch
from ...compiler.vector import WIDTH, fma, lane, load, prefetch, splat, store, total
from ...numerics.arrays import UNROLLED
from .tiles import (
    Tile,
    accumulate,
    add_outer_products,
    combine,
    four_dots,
    load_tile,
    row_sums,
    spread,
    store_tile,
    zeros,
)

TILE = WIDTH * WIDTH
DELAY = 8  # updates to a pass
SMALL = 32  # Up to this size, each update is made at once.


def packed_size(size: int) -> int:
    return size * (size + WIDTH) // 2


@kernel
def position(row: int, column: int) -> int:
    """Where P[row, column] lies among the tiles, for column <= row."""
    i, j = row // WIDTH, column // WIDTH
    return (i * (i + 1) // 2 + j) * TILE + row % WIDTH * WIDTH + column % WIDTH


@kernel
def read(tiles: Floats, at: int) -> Tile:
    prefetch(tiles, at + 12 * TILE)
    prefetch(tiles, at + 12 * TILE + TILE // 2)
    return load_tile(tiles, at, WIDTH)


class Inverses(State):
    def __init__(self, arms: int, size: int, ridge: float) -> None:
        self.ridge = ridge
        self.tiles, self.y = filled((arms, packed_size(size))), scratch(filled(size))
        self.compensates, self.carried = False, filled((arms, packed_size(size)))
        self.delay = fixed(1 if size <= SMALL else DELAY)
        # The pending vectors lie side by side, four numbers at a time. Unused places hold 0.
        size_in_vectors = fixed(size // WIDTH) if size <= UNROLLED else size // WIDTH
        self.pending = filled((arms, size_in_vectors, self.delay, fixed(WIDTH)))
        self.counts = filled(arms, dtype=np.uint32)

    def start(self, features: int) -> None:
        for tiles in self.tiles:
            for i in range(features):
                tiles[position(i, i)] = 1 / self.ridge

    def times(self, arm: int, x: Floats) -> Floats:
        """P x"""
        tiles, y, at = self.tiles[arm], self.y, 0
        for i in range(0, len(x), WIDTH):
            x_i, sums = spread(x, i), zeros()
            for j in range(0, i, WIDTH):
                tile = read(tiles, at)
                sums = accumulate(sums, tile, load(x, j))
                store(y, j, combine(load(y, j), tile, x_i))  # its mirror image
                at += TILE
            store(y, i, row_sums(accumulate(sums, read(tiles, at), load(x, i))))
            at += TILE
        pending = self.pending[arm]
        for row in range(0, self.waiting(arm), WIDTH):
            c = -1.0 * four_dots(pending, row * WIDTH, self.delay, x)
            weights = splat(lane(c, 0)), splat(lane(c, 1)), splat(lane(c, 2)), splat(lane(c, 3))
            for j in range(0, len(x), WIDTH):
                tile = load_tile(pending, row * WIDTH + j * self.delay, WIDTH)
                store(y, j, combine(load(y, j), tile, weights))
        return y

    def form(self, arm: int, x: Floats) -> float:
        """x'P x, in half the arithmetic of P x."""
        tiles, at, halves = self.tiles[arm], 0, splat(0.0)
        for i in range(0, len(x), WIDTH):
            sums = zeros()
            for j in range(0, i, WIDTH):
                sums = accumulate(sums, read(tiles, at), load(x, j))
                at += TILE
            sums = accumulate(sums, read(tiles, at), 0.5 * load(x, i))
            halves = fma(row_sums(sums), load(x, i), halves)
            at += TILE
        for row in range(0, self.waiting(arm), WIDTH):
            c = four_dots(self.pending[arm], row * WIDTH, self.delay, x)
            halves = fma(c, -0.5 * c, halves)
        return 2 * total(halves)

    def subtract(self, arm: int, scale: float, y: Floats) -> None:
        """P -= u u', where u = scale * y."""
        pending, count, delay = self.pending[arm], self.waiting(arm), self.delay
        for j in range(0, len(y), WIDTH):
            store(pending, count * WIDTH + j * delay, scale * load(y, j))
        self.counts[arm] = count + 1
        if count + 1 < delay:
            return
        self.apply(pending, self.carried[arm] if self.compensates else self.tiles[arm], len(y))
        if self.compensates:
            tiles, carried = self.tiles[arm], self.carried[arm]
            for j in range(0, len(tiles), WIDTH):
                old, change = load(tiles, j), load(carried, j)
                store(tiles, j, old + change)
                store(carried, j, change - ((old + change) - old))
        self.counts[arm] = 0
        for j in range(0, pending.size if delay > 1 else 0, WIDTH):
            store(pending, j, splat(0.0))

    def apply(self, pending: Floats, tiles: Floats, size: int) -> None:
        """tiles -= Σ u u'"""
        at, delay = 0, self.delay
        for i in range(0, size, WIDTH):
            for j in range(0, i + WIDTH, 2 * WIDTH):
                k = min(j + WIDTH, i)  # An odd tile out is paired with itself.
                at_j, at_k = at + j * WIDTH, at + k * WIDTH
                pair = read(tiles, at_j), read(tiles, at_k)
                pair = add_outer_products(
                    pair, -1.0, pending, i * delay, pending, j * delay, k * delay
                )
                store_tile(tiles, at_j, WIDTH, pair[0])
                store_tile(tiles, at_k, WIDTH, pair[1])
            at += (i + WIDTH) * WIDTH

    def waiting(self, arm: int) -> int:
        return int(self.counts[arm]) if self.delay > 1 else 0
