"""The sizes that parts are made for."""

from ..kernels.compiler.state import fixed
from ..kernels.numerics.arrays import UNROLLED
from ..settings.parameters import Count, checked


def count_of(name: str, given: int) -> int:
    """Checked, and if small compiled in, so that loops over it unroll."""
    count: int = checked(name, Count, given)
    return fixed(count) if count <= UNROLLED else count
