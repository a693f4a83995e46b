"""Each run's own random streams."""

import math

import numpy as np

from ..compiler.jit import kernel
from ..compiler.packs.marks import by_lane
from ..compiler.state import State
from .tally import Tally

SPARE_BITS = 4096  # the values of the bits that `ziggurat` leaves unused

_WORD = np.uint64
_LAYERS, _TAIL, _LAYER_AREA = 256, 3.6541528853610088, 0.00492867323397465


def _ziggurat_edges() -> np.ndarray:
    """The right edges of 256 layers of equal area under exp(-x^2 / 2), widest first."""
    edges = [_LAYER_AREA / math.exp(-(_TAIL**2) / 2), _TAIL]
    while len(edges) < _LAYERS:
        height = _LAYER_AREA / edges[-1] + math.exp(-(edges[-1] ** 2) / 2)
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat_edges()
_HEIGHTS = np.exp(-(_EDGES**2) / 2)


@kernel
def _in_layer(bits: np.uint64) -> tuple[float, bool]:
    """A point of a layer, and whether it lies under the next, and so surely under the curve."""
    layer = np.int64(bits) & (_LAYERS - 1)
    x: float = (np.int64(bits) >> 20 | 1) * 2.0**-43 * _EDGES[layer]
    return x, abs(x) < _EDGES[layer + 1]


class Stream(State):
    """Chris Doty-Humphrey's SFC64 generator, bit for bit as NumPy has it."""

    def __init__(self) -> None:
        self.a = self.b = self.c = self.counter = _WORD(0)

    def seed(self, words: np.ndarray) -> None:
        self.a, self.b, self.c, self.counter = words[0], words[1], words[2], _WORD(1)
        for _ in range(12):
            self.bits()

    def copy(self, other: "Stream") -> None:
        self.a, self.b, self.c, self.counter = other.a, other.b, other.c, other.counter

    def bits(self) -> np.uint64:
        b, c = self.b, self.c
        result = self.a + b + self.counter
        self.counter += _WORD(1)
        self.a = b ^ (b >> _WORD(11))
        self.b = c + (c << _WORD(3))
        self.c = ((c << _WORD(24)) | (c >> _WORD(40))) + result
        return result

    def uniform(self) -> float:
        """A number in [0, 1)."""
        return float(np.int64(self.bits() >> _WORD(11))) * 2.0**-53

    def below(self, count: int) -> int:
        """A whole number in [0, count)."""
        return int(np.int64(np.uint32(self.uniform() * count)))

    def normal(self) -> float:
        return self.ziggurat(self.bits())

    def ziggurat(self, bits: np.uint64) -> float:
        """A standard normal draw, after Marsaglia and Tsang (2000). It leaves bits 8-19 unused."""
        x, is_inside = _in_layer(bits)
        return x if is_inside else self._ziggurat_edge(bits)

    @by_lane
    def _ziggurat_edge(self, bits: np.uint64) -> float:
        while True:
            (x, is_inside), layer = _in_layer(bits), np.int64(bits) & (_LAYERS - 1)
            if is_inside:
                return x
            if layer == 0:
                return math.copysign(self._normal_tail(), x)
            low, high = _HEIGHTS[layer], _HEIGHTS[layer + 1]
            if low + self.uniform() * (high - low) < math.exp(-x * x / 2):
                return x
            bits = self.bits()

    def _normal_tail(self) -> float:
        while True:
            excess = -math.log(1 - self.uniform()) / _TAIL
            if -2 * math.log(1 - self.uniform()) > excess * excess:
                return _TAIL + excess

    def gamma(self, shape: float) -> float:
        """A Gamma(shape, 1) draw."""
        draw = self.gamma_from(shape + (shape < 1), self.normal(), self.uniform())
        return draw * (1 - self.uniform()) ** (1 / shape) if shape < 1 else draw

    def gamma_from(self, shape: float, z: float, u: float) -> float:
        """Marsaglia and Tsang's (2000) method for shape >= 1, from its first two draws."""
        d = shape - 1 / 3
        while True:
            v = (1 + z / math.sqrt(9 * d)) ** 3
            if not (v <= 0 or math.log(u) >= z * z / 2 + d * (1 - v + math.log(v))):  # NaN ends it
                return d * v
            z, u = self.normal(), self.uniform()


class Seeded(State):
    """An agent or environment: a state with a stream of its own."""

    def __init__(self) -> None:
        self.rng = Stream()

    def begin_run(self) -> None:
        """Called once in each run, after the stream is seeded."""

    def add_measures(self, tally: Tally, first: int) -> int:
        """Add any measures of its own from place ``first`` on. Return where they end."""
        return first


@kernel
def start_run(seeded: Seeded, words: np.ndarray) -> None:
    """Start an agent's or environment's run, on the stream that three words decide."""
    seeded.rng.seed(words)
    seeded.begin_run()
