"""Reading a variable that has no value yet fails, where Numba would read zero."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import analysis, ir

from ..jit import primitive
from .arithmetic import Arithmetic
from .editing import Writer, read_in, rewrite


def check_reads(state: Any) -> None:
    function = state.func_ir
    blocks, first = function.blocks, min(function.blocks)
    uses = analysis.compute_use_defs(blocks)
    graph = analysis.compute_cfg_from_blocks(blocks)
    doubtful = analysis.compute_live_map(graph, blocks, uses.usemap, uses.defmap)[first]
    start = Writer(blocks[first].scope, blocks[first].loc)
    flags = {
        name: start.assign(ir.Const(False, start.loc), start.scope.redefine("is_set", start.loc))
        for name in sorted(doubtful)
        if name.isidentifier()
    }

    def edit(statement: Any, writer: Writer) -> Iterator[Any]:
        for variable in read_in(statement):
            if variable.name in flags:
                writer.call(_require_set, flags[variable.name])
        yield statement
        if isinstance(statement, ir.Assign) and statement.target.name in flags:
            writer.assign(ir.Const(True, statement.loc), flags[statement.target.name])

    if flags:
        blocks[first].body[:0] = start.written
        rewrite(function, edit)


def _emit(context: Any, builder: Any, kinds: Any, is_set: Any) -> Any:
    message = "a variable is read before it has a value"
    Arithmetic(context, builder).fail_if(builder.not_(is_set), UnboundLocalError, message)
    return context.get_dummy_value()


@primitive(types.none, _emit)
def _require_set(is_set: bool) -> None: ...
