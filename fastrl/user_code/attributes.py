"""From what ``setup`` left to what a state can hold, and a digest of it."""

import hashlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..errors import InputError
from ..kernels.compiler.state import Alias, ArrayPlan, State, fixed
from ..kernels.numerics.arrays import UNROLLED
from .scope import reading


def as_attribute(value: Any) -> Any:
    """A number, text or an array of numbers; None for anything else."""
    if isinstance(value, list | tuple | range | np.generic | np.ndarray):
        try:
            array = np.asarray(value)
        except ValueError:  # ragged
            return None
        if array.dtype.kind not in "biuf":
            return None
        return array if array.ndim else array.item()
    if type(value) is int and not -(2**63) <= value < 2**63:
        return None
    return value if type(value) in (bool, int, float, str) else None


def freeze(state: State, sizes: dict[str, int]) -> None:
    """Replace the arrays in a state and its parts by plans, which nothing can change any more.

    Arrays that share memory go on sharing it.
    """
    places = list(_arrays(state, set()))
    for holder, name, array in places:
        sharers = [other for _, _, other in places if np.may_share_memory(array, other)]
        if len(sharers) > 1:
            sharers = [other for other in sharers if np.shares_memory(array, other)]
        is_shared = not any(each.flags.writeable for each in (array, *sharers))
        # Small sizes are compiled in, so that loops over them unroll. Each costs a kernel.
        may_fix = sizes.values() if holder is state else array.shape[-1:]
        shape = tuple(fixed(n) if n <= UNROLLED and n in may_fix else n for n in array.shape)
        if is_shared or len(sharers) <= 1:
            plan = ArrayPlan(shape, array.dtype, _content(array, is_shared), is_shared)
        else:
            whole = max(sharers, key=lambda other: other.size)
            is_inside = np.lib.array_utils.byte_bounds
            (low, high), (start, end) = is_inside(whole), is_inside(array)
            if not (
                array.flags.c_contiguous
                and whole.flags.c_contiguous
                and low <= start
                and end <= high
            ):
                advice = "take that view in the method that uses it, or a .copy() here"
                raise InputError(f"setup: self.{name} shares only some of another array; {advice}")
            first = next(vars(h)[n] for h, n, other in places if np.may_share_memory(whole, other))
            root = first.within[0] if isinstance(first, ArrayPlan) and first.within else None
            root = root or ArrayPlan(whole.shape, whole.dtype, _content(whole, False))
            plan = ArrayPlan(shape, array.dtype, 0, within=(root, start - low))
        vars(holder)[name] = plan


def digest(value: Any, sizes: dict[str, int]) -> str:
    """Sizes are named, not numbered, so that a usual ``setup`` has one digest for all problems."""
    return hashlib.sha256(repr(_described(value, sizes, [])).encode()).hexdigest()[:32]


def _described(value: Any, sizes: dict[str, int], seen: list[object]) -> object:
    if isinstance(value, State | ArrayPlan):
        for position, earlier in enumerate(seen):
            if value is earlier:
                return "as", position
        seen.append(value)
    if isinstance(value, State):
        return type(value).__name__, _described(vars(value), sizes, seen)
    if isinstance(value, dict):
        return [(name, _described(item, sizes, seen)) for name, item in value.items()]
    if type(value) is list:
        return [_described(item, sizes, seen) for item in value]
    if isinstance(value, Alias):
        return value.name
    if isinstance(value, ArrayPlan):
        shape = [_described(int(size), sizes, seen) for size in value.shape]
        within = value.within and (_described(value.within[0], sizes, seen), value.within[1])
        return shape, value.dtype.str, _hash(np.asarray(value.content)), within
    if isinstance(value, int) and not isinstance(value, bool):
        return next(
            (name for name, size in sizes.items() if size == value and size), int(value)
        ), "int"
    return repr(value)


def _arrays(state: State, seen: set[int]) -> Iterator[tuple[State, str, Any]]:
    seen.add(id(state))
    for name, value in vars(state).items():
        if isinstance(value, np.ndarray):
            yield state, name, value
        elif isinstance(value, State) and id(value) not in seen:
            yield from _arrays(value, seen)


def _content(array: Any, is_shared: bool) -> Any:
    """Settings often have the same array, or one that is a single value. Neither is kept twice."""
    array = np.ascontiguousarray(array)
    if not is_shared:
        bits = array.reshape(-1).view(f"V{array.itemsize}")
        if not array.view(np.uint8).any():
            return 0
        if (bits == bits[0]).all():
            return array.flat[0]
    with reading() as current:
        return current.once((array.dtype, array.shape, _hash(array)), array.copy)


def _hash(array: Any) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
