"""Teach Numba to read, write and call the attributes of a `State`."""

import functools
import inspect
from typing import Any, TypeVar

from llvmlite import ir
from numba import extending, types
from numba.core.typing.templates import AttributeTemplate

from .aliasing import tag
from .faithful.compiler import options_for
from .jit import primitive, returning
from .rows import ArrayForm, Constant, Layout
from .state import Natural, Size, State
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
    kind = type(cls.__name__, (StateType,), {})
    extending.register_model(kind)(
        lambda manager, state: extending.models.PrimitiveModel(manager, state, WORD.as_pointer())
    )
    for name, member in inspect.getmembers(cls):
        is_property = isinstance(member, property)
        function = member.fget if is_property else member
        if inspect.isfunction(function) and not name.startswith("__"):
            overload = extending.overload_attribute if is_property else extending.overload_method
            overload(kind, name, jit_options=options_for(function), strict=False)(
                returning(function)
            )
    return kind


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
    if form is Natural or form is Size:
        return _non_negative(builder, tag(builder.load(place), "numbers"))
    held = tag(builder.load(_pointer(context, builder, place, kind)), "numbers")
    return context.data_model_manager[kind].from_data(builder, held)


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
    _, slot = state.fields[name]
    place = builder.gep(address, [WORD(slot)], inbounds=True)
    held = context.data_model_manager[kind].as_data(builder, value)
    tag(builder.store(held, _pointer(context, builder, place, kind)), "numbers")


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


def _read_measures(context: Any, builder: Any, kinds: Any, address: Any) -> Any:
    state = kinds[0]
    values = [
        context.cast(
            builder,
            _read(context, builder, state, address, name),
            state.type_of(name),
            types.float64,
        )
        for name in state.layout.cls.measures
    ]
    return context.make_tuple(builder, _measures_type(state), values)


def _measures_type(state: StateType) -> Any:
    return types.UniTuple(types.float64, len(state.layout.cls.measures))


@primitive(_measures_type, _read_measures)
def read_measures(state: State) -> tuple[float, ...]:
    """The attributes named in ``state.measures``."""
    raise NotImplementedError
