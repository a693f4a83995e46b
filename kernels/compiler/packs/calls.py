"""What a driver needs to step its runs, whether one at a time or in packs.

A state whose ``lanes`` is 1 is stepped in its row. Otherwise the runs are gathered into packs on
the stack, and scattered back to their rows afterwards.
"""
# mypy: disable-error-code="empty-body"

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.np import numpy_support

from ...array_types import Ints
from ..aliasing import tag
from ..binding import attach
from ..elementwise import WORD
from ..jit import OPTIONS, kernel, primitive
from ..state import State
from .flow import FAILED
from .layout import cells_of, most_gathered
from .library import Library
from .memory import held_as, kind_for, widened
from .numbers import Number
from .statements import Statements
from .values import Array, StateAt

LARGE = 3000  # instructions
_PLACES = types.Array(types.int64, 1, "C")


def _lanes(state: Any) -> int:
    return int(state.fields["lanes"][0].value)


def _load(b: Any, place: Any) -> Any:
    return tag(b.load(place), "any")


def _store(b: Any, value: Any, place: Any) -> None:
    tag(b.store(value, place), "any")


def _constants(b: Any, values: Any) -> Any:
    table = cgutils.create_constant_array(WORD, [int(value) for value in values])
    return b.bitcast(cgutils.global_constant(b.module, ".cells", table), WORD.as_pointer())


def _copy(b: Any, state: Any, row: Any, lane: Any, is_inwards: bool) -> None:
    """Between a run's row and its lane, which is given as the address of its first cell."""
    cells, lanes = cells_of(state.layout), _lanes(state)

    def copy(source: Any, dtype: np.dtype[Any], places: Any) -> None:
        held = held_as(np.dtype(np.int64) if dtype.kind == "f" else dtype)
        source, indices = b.inttoptr(source, held.as_pointer()), np.flatnonzero(places >= 0)
        tables = _constants(b, indices), _constants(b, places[indices] * lanes)
        with cgutils.for_range(b, WORD(len(indices))) as loop:
            entry, cell = (
                b.gep(first, [b.load(b.gep(table, [loop.index]))])
                for first, table in zip((source, lane), tables, strict=True)
            )
            if is_inwards:
                _store(b, widened(b, _load(b, entry), dtype), cell)
            else:
                _store(b, b.trunc(_load(b, cell), held), entry)

    copy(row, np.dtype(np.int64), np.arange(cells.header))
    for slot, array in cells.residents.items():
        address = b.load(b.gep(b.inttoptr(row, WORD.as_pointer()), [WORD(slot)]))
        copy(address, array.dtype, array.own_cells if is_inwards else array.cells)
        padding = WORD(int(np.float64(array.padding).view(np.int64)))
        _store(b, padding, b.gep(lane, [WORD(array.padding_cell * lanes)]))


def _gather(context: Any, b: Any, kinds: Any, like: Any, addresses: Any) -> Any:
    if (lanes := _lanes(kinds[0])) == 1:
        return addresses
    cells, given = cells_of(kinds[0].layout), context.make_array(kinds[1])(context, b, addresses)
    words = (cells.count + 1) * lanes  # A spare cell before each pack takes idle lanes' stores.
    most = most_gathered(kinds[0].layout, lanes) // lanes
    memory = cgutils.alloca_once(b, ir.VectorType(WORD, 8), size=most * words // 8)
    memory = b.bitcast(memory, WORD.as_pointer())
    places = cgutils.alloca_once(b, WORD, size=most)
    count = b.udiv(b.add(given.nitems, WORD(lanes - 1)), WORD(lanes))
    with cgutils.for_range(b, count) as packs:
        pack = b.gep(memory, [b.add(b.mul(packs.index, WORD(words)), WORD(lanes))])
        b.store(b.ptrtoint(pack, WORD), b.gep(places, [packs.index]))
        first = b.mul(packs.index, WORD(lanes))
        with cgutils.for_range(b, WORD(lanes)) as each:
            is_live = b.icmp_signed("<", run := b.add(first, each.index), given.nitems)
            row = b.load(b.gep(given.data, [b.select(is_live, run, first)]))
            _copy(b, kinds[0], row, lane := b.gep(pack, [each.index]), is_inwards=True)
            _store(b, row, b.gep(lane, [WORD(cells.header * lanes)]))
        left = b.sub(given.nitems, first)
        live = b.select(
            b.icmp_signed("<", left, WORD(lanes)), b.sub(b.shl(WORD(1), left), WORD(1)), WORD(-1)
        )
        _store(b, live, b.gep(pack, [WORD((cells.header + 1) * lanes)]))
    result = context.make_array(_PLACES)(context, b)
    context.populate_array(
        result, data=places, shape=[count], strides=[WORD(8)], itemsize=8, meminfo=None
    )
    return result._getvalue()


def _scatter(context: Any, b: Any, kinds: Any, like: Any, places: Any) -> Any:
    if (lanes := _lanes(kinds[0])) > 1:
        header = cells_of(kinds[0].layout).header
        given = context.make_array(kinds[1])(context, b, places)
        with cgutils.for_range(b, given.nitems) as packs, cgutils.for_range(b, WORD(lanes)) as each:
            pack = b.inttoptr(b.load(b.gep(given.data, [packs.index])), WORD.as_pointer())
            lane = b.gep(pack, [each.index])
            row = b.load(b.gep(lane, [WORD(header * lanes)]))
            live = b.load(b.gep(pack, [WORD((header + 1) * lanes)]))
            with b.if_then(b.trunc(b.lshr(live, each.index), cgutils.bool_t)):
                _copy(b, kinds[0], row, lane, is_inwards=False)
    return context.get_dummy_value()


@primitive(_PLACES, _gather)
def gather(like: State, addresses: Ints) -> Ints:
    """The places of the runs, or of their packs. Those last until the calling function returns."""


@primitive(types.none, _scatter)
def scatter(like: State, places: Ints) -> None:
    """Bring the runs' rows up to date."""


def _call_packed(method: Any, context: Any, b: Any, kinds: Any, *values: Any) -> Any:
    """Emit the method as a function of its own, to which the pack is known to overlap nothing."""
    state, flat = kinds[0], [b.inttoptr(values[1], WORD.as_pointer())]
    for kind, value in zip(kinds[2], cgutils.unpack_tuple(b, values[2]), strict=True):
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, b, value)
            flat += b.ptrtoint(array.data, WORD), *cgutils.unpack_tuple(b, array.shape)
        else:
            flat.append(value)
    signature = ir.FunctionType(WORD, [value.type for value in flat])
    function = ir.Function(b.module, signature, b.module.get_unique_name(method.__name__))
    function.linkage = "internal"
    function.args[0].add_attribute("noalias")
    emit = Library(ir.IRBuilder(function.append_basic_block()), _lanes(state), function.args[0])
    cells, given, arguments = cells_of(state.layout), iter(function.args[1:]), list[Any]()
    for kind in kinds[2]:
        dtype = numpy_support.as_dtype(types.unliteral(getattr(kind, "dtype", kind)))
        if isinstance(kind, types.Array):
            address, *shape = (Number(next(given), int) for _ in range(1 + kind.ndim))
            arguments.append(Array(dtype, address, (), tuple(shape)))
        else:
            arguments.append(Number(next(given), kind_for(dtype)))
    emit.live = emit.from_bits(emit.read_cell(cells.header + 1, int, is_shared=True).code)
    result = Statements(emit, cells, method, {}).call(method, StateAt(state.layout, 0), *arguments)
    emit.b.ret(emit.b.zext(emit.anywhere(emit.convert(result or False, bool)), WORD))
    if emit.size() > LARGE:  # Such a one is not inlined, and would spill to an unaligned stack.
        function.attributes.alignstack = 64
    outcome = b.call(function, flat)
    with cgutils.if_unlikely(b, b.icmp_signed("==", outcome, WORD(FAILED))):
        context.call_conv.return_user_exc(b, ValueError, ("a run of the pack failed",))
    return b.trunc(outcome, cgutils.bool_t)


def for_each(method: Callable[..., Any]) -> Callable[..., bool]:
    """``call(like, place, *arguments)``, which calls a method of the run or the runs at a place.

    It returns whether the method returned True for any. The arguments are the same for them all.
    """

    def call(like: State, place: int, *arguments: Any) -> bool: ...

    @primitive(types.boolean, functools.partial(_call_packed, method))
    def in_lanes(like: State, place: int, arguments: tuple[Any, ...]) -> bool: ...

    in_row = kernel(method)

    def choose(like: Any, place: Any, *arguments: Any) -> Any:
        if _lanes(like) > 1:
            return lambda like, place, *arguments: in_lanes(like, place, arguments)
        return lambda like, place, *arguments: in_row(attach(like, place), *arguments)

    extending.overload(call, jit_options=OPTIONS, strict=False)(choose)
    return call
