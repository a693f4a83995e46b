"""Matrix products, four rows at a time. Every size is a whole number of vectors."""

from ...array_types import Floats
from ...compiler.jit import kernel
from ...compiler.vector import WIDTH, Vector, fma, if_at_least, load, splat, store, totals
from ...numerics.arrays import ABSENT, PRESENT

Tile = tuple[Vector, Vector, Vector, Vector]


@kernel
def zeros() -> Tile:
    return splat(0.0), splat(0.0), splat(0.0), splat(0.0)


@kernel
def load_tile(matrix: Floats, at: int, stride: int) -> Tile:
    first, second = load(matrix, at), load(matrix, at + stride)
    return first, second, load(matrix, at + 2 * stride), load(matrix, at + 3 * stride)


@kernel
def store_tile(matrix: Floats, at: int, stride: int, tile: Tile) -> None:
    store(matrix, at, tile[0])
    store(matrix, at + stride, tile[1])
    store(matrix, at + 2 * stride, tile[2])
    store(matrix, at + 3 * stride, tile[3])


@kernel
def spread(x: Floats, at: int) -> Tile:
    """A row for each of four numbers."""
    return splat(x.flat[at]), splat(x.flat[at + 1]), splat(x.flat[at + 2]), splat(x.flat[at + 3])


@kernel
def accumulate(sums: Tile, tile: Tile, x: Vector) -> Tile:
    """Add to each row of ``sums`` the same row of ``tile`` times x."""
    a, b, c, d = sums
    return fma(tile[0], x, a), fma(tile[1], x, b), fma(tile[2], x, c), fma(tile[3], x, d)


@kernel
def combine(y: Vector, tile: Tile, weights: Tile) -> Vector:
    """Add to y a weighted sum of the rows."""
    y = fma(tile[1], weights[1], fma(tile[0], weights[0], y))
    return fma(tile[3], weights[3], fma(tile[2], weights[2], y))


@kernel
def row_sums(tile: Tile) -> Vector:
    return totals(tile[0], tile[1], tile[2], tile[3])


@kernel
def four_dots(matrix: Floats, at: int, step: int, x: Floats) -> Vector:
    """Four rows times x. Their tile for the columns from j lies at ``at + j * step``."""
    stride, last = matrix.shape[-1], len(x) - WIDTH
    even = odd = zeros()  # two sums, so that neither waits on the last
    for j in range(0, last, 2 * WIDTH):
        k = j + WIDTH
        even = accumulate(even, load_tile(matrix, at + j * step, stride), load(x, j))
        odd = accumulate(odd, load_tile(matrix, at + k * step, stride), load(x, k))
    if len(x) & WIDTH:
        even = accumulate(even, load_tile(matrix, at + last * step, stride), load(x, last))
    return row_sums(accumulate(even, odd, splat(1.0)) if last else even)


@kernel
def multiply(matrix: Floats, x: Floats, product: Floats) -> None:
    """``product = matrix @ x``, leaving the padding of ``product`` absent."""
    for row in range(0, len(product), WIDTH):
        dots = four_dots(matrix, row * len(x), 1, x)
        store(product, row, if_at_least(load(product, row), PRESENT, dots, ABSENT))


@kernel
def add_outer_products(
    tiles: tuple[Tile, Tile], sign: float, left: Floats, i: int, right: Floats, j: int, k: int
) -> tuple[Tile, Tile]:
    """Add two tiles of ``sign * left.T @ right``, which is enough to keep the processor busy.

    Their columns start at ``left.flat[i]``, and at ``right.flat[j]`` and ``right.flat[k]``.
    """
    first, second = tiles
    for row in range(left.shape[-2]):
        column, at = spread(left, i + row * left.shape[-1]), row * right.shape[-1]
        first = accumulate(first, column, sign * load(right, j + at))
        second = accumulate(second, column, sign * load(right, k + at))
    return first, second
