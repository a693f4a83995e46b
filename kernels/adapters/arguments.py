"""Users' arrays, of any type and stride, checked and copied to where kernels can use them."""

from ..array_types import Floats
from ..compiler.jit import kernel
from ..compiler.state import State, filled, fixed, scratch
from ..numerics.arrays import UNROLLED
from ..numerics.checks import LARGEST, require_context


def unpadded(count: int) -> Floats:
    """A scratch array with an entry for each arm, action or feature."""
    return scratch(filled(fixed(count) if count <= UNROLLED else count))


@kernel
def give(out: Floats, values: Floats) -> None:
    if len(out) != len(values):
        raise ValueError("out must have an entry for each arm or action")
    for i in range(len(values)):
        out[i] = values[i]


@kernel
def take(padded: Floats, given: Floats, count: int, least: float) -> float:
    """Return their sum."""
    if len(given) != count:
        raise ValueError("shares and values must have an entry for each arm")
    whole, are_valid = 0.0, True
    for i in range(count):
        padded[i] = given[i]
        whole += given[i]
        are_valid &= (given[i] >= least) & (given[i] <= LARGEST)
    if not are_valid:
        raise ValueError("a share or value is NaN or beyond 1e100, or a share is negative")
    return whole


class LastContext(State):
    """Spares a model from working on the same context again."""

    def __init__(self, features: int) -> None:
        self.x, self.is_held = unpadded(features), scratch(filled(1, dtype=bool))

    def replace(self, x: Floats) -> bool:
        """Return whether it is another."""
        held, differences = self.x, 0
        if self.is_held[0] and len(x) == len(held):
            for i in range(len(held)):
                differences += x[i] != held[i]
            if not differences:
                return False
        require_context(x, len(held))
        for i in range(len(held)):
            held[i] = x[i]
        self.is_held[0] = True
        return True

    def forget(self) -> None:
        self.is_held[0] = False
