"""Loops over arrays that are padded to a whole number of vectors."""

import math
from collections.abc import Sequence

import numpy as np

from ..array_types import Floats
from ..compiler.formulas import Formula, PerArm, load_or
from ..compiler.jit import kernel
from ..compiler.packs.marks import entries, in_packs
from ..compiler.state import filled, fixed, using
from ..compiler.vector import (
    WIDTH,
    Number,
    at_least,
    count_bits,
    fma,
    if_at_least,
    load,
    maximum,
    minimum,
    shift_to_exponent,
    splat,
    store,
    top,
    total,
)

# The score of the padding: below any real one, and unlike -inf safe to multiply by 0.
ABSENT = -1e300
PRESENT = -1e299
UNROLLED = 16  # Up to this size, each padded size gets a kernel of its own.

_TAYLOR = tuple(1 / math.factorial(power) for power in range(13, -1, -1))
_ROUNDER = 1.5 * 2.0**52 + 1023  # Adding it leaves the nearest integer, biased, in the low bits.
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10


def padded_size(count: int) -> int:
    size = count + -count % WIDTH
    return fixed(size) if size <= UNROLLED else size


def padded_row(count: int, value: float, padding: float) -> Floats:
    return np.array([value] * count + [padding] * (-count % WIDTH), float)


def padded(count: int, value: float = 0.0, padding: float = 0.0) -> Floats:
    content = padded_row(count, value, padding) if value or padding else 0
    return using(filled(padded_size(count), content), count, padding=padding)


@kernel
def greatest(values: PerArm) -> float:
    best = other = load_or(values, 0, ABSENT)  # two, so that neither waits on the last comparison
    for i in range(WIDTH, len(values), WIDTH):
        best, other = maximum(load_or(values, i, ABSENT), other), best
    return top(maximum(best, other) if len(values) > WIDTH else best)


@in_packs(greatest)
def _greatest(values: PerArm) -> float:
    each = entries(values)
    best = each[0]
    for value in each:
        best = max(best, value)
    return best


@kernel
def greatest_two(values: PerArm) -> tuple[float, float]:
    first, second = load_or(values, 0, ABSENT), splat(ABSENT)
    for i in range(WIDTH, len(values), WIDTH):
        value = load_or(values, i, ABSENT)
        first, second = maximum(value, first), maximum(minimum(value, first), second)
    best = top(first)
    is_tied = count_bits(at_least(first, best)) > 1
    return best, best if is_tied else top(if_at_least(first, best, second, first))


@in_packs(greatest_two)
def _greatest_two(values: PerArm) -> tuple[float, float]:
    return greatest_two_unpadded(entries(values))


@kernel
def greatest_two_unpadded(values: Floats | Sequence[float]) -> tuple[float, float]:
    first = second = ABSENT
    for value in values:
        first, second = max(first, value), max(second, min(first, value))
    return first, second


@kernel
def sum_of(values: Floats) -> float:
    sums = load(values, 0)
    for i in range(WIDTH, len(values), WIDTH):
        sums += load(values, i)
    return total(sums)


@kernel
def assign(target: Floats, formula: Formula) -> float:
    """``target[:] = formula``, with 0 for padding. Return their sum."""
    sums = splat(0.0)
    for i in range(0, len(target), WIDTH):
        values = load_or(formula, i, 0.0)
        store(target, i, values)
        sums += values
    return total(sums)


@kernel
def fill(target: Floats, value: float) -> None:
    for i in range(0, len(target), WIDTH):
        store(target, i, splat(value))


@kernel
def copy(target: Floats, source: Floats) -> None:
    """``source`` need not be padded."""
    whole = len(source) & -WIDTH
    for i in range(0, whole, WIDTH):
        store(target, i, load(source, i))
    for i in range(WIDTH - 1):
        if whole + i < len(source):
            target[whole + i] = source[whole + i]


@kernel
def exp(x: Number) -> Number:
    """exp(x) for x < 709, to the last bit or so, as 2^k exp(r) with |r| <= ln(2) / 2."""
    clipped = maximum(x, -708.0)
    biased: Number = fma(clipped, 1 / math.log(2), _ROUNDER)
    k = biased - _ROUNDER
    r: Number = fma(k, -_LN2_LOW, fma(k, -_LN2_HIGH, clipped))
    square = r * r
    odd: Number = fma(_TAYLOR[0], square, _TAYLOR[2])
    even: Number = fma(_TAYLOR[1], square, _TAYLOR[3])
    for term in range(4, len(_TAYLOR), 2):
        odd, even = fma(odd, square, _TAYLOR[term]), fma(even, square, _TAYLOR[term + 1])
    return if_at_least(x, -708.0, fma(odd, r, even) * shift_to_exponent(biased), 0.0)


@kernel
def boltzmann(scores: Floats, coldness: float, weights: Floats) -> float:
    """Fill ``weights`` in proportion to exp(coldness * score), and return their sum."""
    best, sums = greatest(scores), splat(0.0)
    for i in range(0, len(scores), WIDTH):
        weight = exp((load(scores, i) - best) * coldness)
        store(weights, i, weight)
        sums += weight
    return total(sums)
