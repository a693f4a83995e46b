"""Teach Numba to read, write and call the attributes of a `State`."""

import functools
import inspect
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core.typing.templates import AttributeTemplate

from ..array_types import Floats
from .jit import OPTIONS, primitive
from .state import ArrayForm, Constant, Layout, Natural, State
from .state_type import StateType

S = TypeVar("S", bound=State)
WORD = ir.IntType(64)


@functools.cache
def state_type(layout: Layout) -> Any:
    # Made now, because Numba does not see methods that are registered while it compiles.
    parts = {name: state_type(form) for name, form, _ in layout.fields if type(form) is Layout}
    return _with_methods(layout.cls)(layout, parts)  # type: ignore[arg-type]


@functools.cache
def _with_methods(cls: type[State]) -> Any:
    """Numba looks methods up by a type's class, so each kind of state gets its own."""
    own = type(cls.__name__, (StateType,), {})
    extending.register_model(own)(
        lambda manager, kind: extending.models.PrimitiveModel(manager, kind, WORD.as_pointer())
    )
    options = OPTIONS | {"boundscheck": cls.checks_bounds}
    for name, method in inspect.getmembers(cls, inspect.isfunction):
        if name != "__init__":
            register = extending.overload_method(own, name, jit_options=options, strict=False)
            register(_returning(method))
    return own


def _returning(method: Any) -> Any:
    @functools.wraps(method)
    def choose(*args: Any, **keywords: Any) -> Any:
        return method

    return choose


@extending.infer_getattr
class _Attributes(AttributeTemplate):  # type: ignore[misc]
    key = StateType

    def generic_resolve(self, state: StateType, name: str) -> Any:
        return state.type_of(name) if name in state.fields else None


@extending.lower_getattr_generic(StateType)
def _read(context: Any, builder: Any, state: StateType, address: Any, name: str) -> Any:
    (form, slot), kind = state.fields[name], state.type_of(name)
    place = builder.gep(address, [WORD(slot)], inbounds=True)
    if isinstance(form, Layout):
        return place
    if isinstance(form, Constant):
        return context.get_constant_generic(builder, kind, form.value)
    if isinstance(form, ArrayForm):
        return _read_array(context, builder, kind, form, place)
    if form is Natural:
        return _non_negative(builder, builder.load(place))
    return context.unpack_value(builder, kind, _pointer(context, builder, place, kind))


def _read_array(context: Any, builder: Any, kind: Any, form: ArrayForm, place: Any) -> Any:
    def unchanging(pointer: Any) -> Any:  # so that loops need not load it again after each store
        value = builder.load(pointer)
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    shape = [
        _non_negative(builder, unchanging(builder.gep(place, [WORD(axis)])))
        if size is None
        else WORD(int(size))
        for axis, size in enumerate(form.fixed_shape, 1)
    ]
    strides = [WORD(form.dtype.itemsize)]
    for size in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], size))
    array = context.make_array(kind)(context, builder)
    data = unchanging(builder.bitcast(place, array.data.type.as_pointer()))
    context.populate_array(
        array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None
    )
    return array._getvalue()


def _non_negative(builder: Any, load: Any) -> Any:
    load.set_metadata("range", builder.module.add_metadata([WORD(0), WORD(2**63 - 1)]))
    return load


def _pointer(context: Any, builder: Any, place: Any, kind: Any) -> Any:
    return builder.bitcast(place, context.get_data_type(kind).as_pointer())


@extending.lower_setattr_generic(StateType)
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    (state, kind), (address, value) = signature.args, values
    form, slot = state.fields[name]
    if not isinstance(form, ArrayForm):  # `self.array *= 2` has already changed it in place.
        place = builder.gep(address, [WORD(slot)], inbounds=True)
        context.pack_value(builder, kind, value, _pointer(context, builder, place, kind))


def _cast(context: Any, builder: Any, kinds: Any, _: Any, address: Any) -> Any:
    return builder.inttoptr(address, WORD.as_pointer())


@primitive(lambda like, address: getattr(like, "instance_type", like), _cast)
def attach(like: S, address: int) -> S:
    """The state at ``address``, which has the same layout as ``like``."""
    raise NotImplementedError


def _borrow(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    for i, kind in enumerate(kinds[0]):
        if isinstance(kind, types.Array):
            array = context.make_array(kind)(context, builder, builder.extract_value(values, i))
            array.meminfo = array.meminfo.type(None)
            values = builder.insert_value(values, array._getvalue(), i)
    return values


@primitive(lambda values: values, _borrow)
def borrow(values: tuple[Any, ...]) -> tuple[Any, ...]:
    """The same values, with arrays that need no reference counting. The caller keeps them alive."""
    raise NotImplementedError


def _add_measures(context: Any, builder: Any, kinds: Any, address: Any, sums: Any, at: Any) -> Any:
    state = kinds[0]
    data = context.make_array(kinds[1])(context, builder, sums).data
    for index, name in enumerate(state.layout.cls.measures):
        value = _read(context, builder, state, address, name)
        value = context.cast(builder, value, state.type_of(name), types.float64)
        place = builder.gep(data, [builder.add(at, WORD(index))])
        builder.store(builder.fadd(builder.load(place), value), place)
    return builder.add(at, WORD(len(state.layout.cls.measures)))


@primitive(types.int64, _add_measures)
def add_measures(state: State, sums: Floats, at: int) -> int:
    """Add the attributes named in ``state.measures`` to ``sums[at:]``; return where they end."""
    raise NotImplementedError
