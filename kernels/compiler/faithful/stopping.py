"""A ``while`` loop that does not end fails its run, and any long one stops on Ctrl-C."""

import ctypes
import functools
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils

from .arithmetic import Arithmetic

MOST_ROUNDS = 10**8
_SYMBOL = "fastrl_stops"
_WORD = ir.IntType(64)
_stops = ctypes.c_int64(0)


class Stuck(RuntimeError):
    pass


def stop_loops() -> None:
    """Fail every loop that is now past its first thousand rounds."""
    _stops.value += 1


@functools.cache
def link() -> None:
    binding.add_symbol(_SYMBOL, ctypes.addressof(_stops))


class Watch:
    """Emits the checks for one loop."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder
        self.rounds = cgutils.alloca_once(builder, _WORD, zfill=True)
        self.stops = cgutils.alloca_once(builder, _WORD, zfill=True)

    def reset(self) -> None:
        self.builder.store(_WORD(0), self.rounds)

    def count(self) -> None:
        builder = self.builder
        rounds = builder.add(builder.load(self.rounds), _WORD(1))
        builder.store(rounds, self.rounds)
        is_due = builder.icmp_signed("==", builder.and_(rounds, _WORD(1023)), _WORD(0))
        with cgutils.if_unlikely(builder, is_due):
            module = builder.module
            symbol = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, _WORD, _SYMBOL)
            stops = builder.load_atomic(symbol, "monotonic", 8)
            with builder.if_then(builder.icmp_signed("==", rounds, _WORD(1024))):
                builder.store(stops, self.stops)
            self._fail(builder.icmp_signed("!=", stops, builder.load(self.stops)), "was stopped")
            is_endless = builder.icmp_signed(">", rounds, _WORD(MOST_ROUNDS))
            self._fail(is_endless, f"did not end in {MOST_ROUNDS:,} rounds")

    def _fail(self, condition: Any, fate: str) -> None:
        Arithmetic(self.context, self.builder).fail_if(condition, Stuck, f"a while loop {fate}")
