"""The LinSRS paper's environment: arm a pays with chance sigmoid(θ_a . x)."""

import math

import numpy as np

from ...array_types import Floats
from ...compiler.jit import kernel
from ...compiler.state import State, filled, fixed, natural, scratch, size
from ...compiler.vector import (
    WIDE,
    WIDTH,
    Vector,
    if_at_least,
    load,
    load_wide,
    maximum,
    splat_wide,
    store,
)
from ...numerics.arrays import (
    ABSENT,
    PRESENT,
    copy,
    exp,
    greatest,
    greatest_two_unpadded,
    padded,
    padded_size,
)
from ...numerics.choice import count_at_least
from ...numerics.random import Stream
from ..environments import BanditEnvironment
from .tiles import multiply, rows_of

AHEAD = 256  # the most steps that are prepared at once
# A θ is kept if 1% of this many contexts pass the filter.
TRIALS, PASSES, REDRAWS = 3000, 30, 1000
NIBBLES = np.array([[nibble >> bit & 1 for bit in range(4)] for nibble in range(16)], float)


class Continuous(State):
    """Contexts whose features are uniform on [0, 1), or standard normal."""

    def __init__(self, arms: int, features: int, normal: bool) -> None:
        self.features, self.normal = size(features), normal
        self.theta = rows_of(features, padded_size(arms))
        self.rows = rows_of(features, AHEAD)

    def prepare(self) -> None:
        """Called when θ has changed."""

    def draw(self, row: int, rng: Stream, logits: Floats) -> None:
        x = self.rows[row]
        for j in range(self.features):
            x[j] = rng.normal() if self.normal else rng.uniform()
        multiply(self.theta, x, logits)

    def show(self, row: int) -> Floats:
        return self.rows[row, : self.features]


class Binary(Continuous):
    """Contexts of fair bits. Most fail the filter, so θ . x is looked up four bits at a time."""

    def __init__(self, arms: int, features: int) -> None:
        columns, words = padded_size(features), -(-features // 64)
        self.features = size(features)
        self.theta, self.x = filled((padded_size(arms), columns)), filled(columns)
        self.rows = filled((AHEAD, words), dtype=np.uint64)
        self.sums = filled((-(-arms // WIDE), words * 16, fixed(16), fixed(WIDE)))
        self.found = scratch(filled(fixed(WIDE)))

    def prepare(self) -> None:
        for arm in range(len(self.theta)):
            for j in range(0, len(self.x), 4):
                for nibble in range(16):
                    part = 0.0
                    for bit in range(4):
                        part += self.theta[arm, j + bit] * NIBBLES[nibble, bit]
                    self.sums[arm // WIDE, j // 4, nibble, arm % WIDE] = part

    def draw(self, row: int, rng: Stream, logits: Floats) -> None:
        words = self.rows[row]
        for word in range(len(words)):
            words[word] = rng.bits()
        for i in range(0, len(logits), WIDTH):
            if i % WIDE == 0:
                store(self.found, 0, self.look_up(self.sums[i // WIDE], words))
            found = load(self.found, i % WIDE)
            store(logits, i, if_at_least(load(logits, i), PRESENT, found, ABSENT))

    def look_up(self, sums: Floats, words: np.ndarray) -> Vector:
        even = odd = splat_wide(0.0)
        for word in range(len(words)):
            for place in range(0, 16, 2):
                at = (word * 16 + place) * 16
                even += load_wide(sums, (at + nibble_of(words[word], place)) * WIDE)
                odd += load_wide(sums, (at + 16 + nibble_of(words[word], place + 1)) * WIDE)
        return even + odd

    def show(self, row: int) -> Floats:
        words, x = self.rows[row], self.x
        for word in range(len(words)):
            bits = words[word]
            for j in range(64 * word, min(64 * word + 64, len(x)), 4):
                store(x, j, load(NIBBLES, nibble_of(bits, 0) * 4))
                bits >>= np.uint64(4)
        return x[: self.features]


@kernel
def nibble_of(word: np.uint64, place: int) -> int:
    return int(np.int64(word) >> 4 * place & 15)


class Logistic(BanditEnvironment):
    """Given ``aleph_opt``, a context is kept only if exactly one arm's chance reaches it.

    ``arm_seed`` seeds θ for all runs alike. Without it, each run draws its own.
    """

    def __init__(
        self,
        contexts: Continuous,
        arms: int,
        variance: float,
        aleph_opt: float | None,
        pays_mean: bool,
        arm_seed: np.ndarray | None,
    ) -> None:
        super().__init__()
        self.contexts, self.arms, self.sd, self.pays_mean = contexts, arms, variance**0.5, pays_mean
        self.filters = aleph_opt is not None
        self.threshold = math.log(aleph_opt / (1 - aleph_opt)) if aleph_opt else 0.0
        self.arm_rng = Stream()
        self.arm_seed = np.zeros(0, np.uint64) if arm_seed is None else arm_seed
        self.logits = padded(arms, 0.0, ABSENT)
        self.chances, self.luck = filled((AHEAD, padded_size(arms))), filled(AHEAD)
        self.row = self.next_row = natural()

    def begin_run(self) -> None:
        rng = self.arm_rng if len(self.arm_seed) else self.rng
        if len(self.arm_seed):
            rng.seed(self.arm_seed)
        for _ in range(REDRAWS):
            for arm in range(self.arms):
                for j in range(self.contexts.features):
                    self.contexts.theta[arm, j] = self.sd * rng.normal()
            self.contexts.prepare()
            passed = 0
            for _ in range(TRIALS):
                passed += self.try_context(0, rng)
                if passed == PASSES:
                    return
        raise ValueError("almost no context passes the filter at aleph_opt")

    def try_context(self, row: int, rng: Stream) -> bool:
        self.contexts.draw(row, rng, self.logits)
        return not self.filters or count_at_least(self.logits, self.threshold) == 1

    def most_ahead(self) -> int:
        return AHEAD

    def draw_ahead(self, steps: int, other: "Logistic", same_seed: bool) -> None:  # type: ignore[override]
        self.next_row = 0
        if same_seed:
            self.copy(other, steps)
            return
        row, chances = 0, self.chances
        while row < steps:  # A context that fails is overwritten, so there is no branch to miss.
            self.luck[row] = self.rng.uniform()
            passes = self.try_context(row, self.rng)
            copy(chances[row], self.logits)
            row += passes
        for i in range(0, steps * chances.shape[1], WIDTH):
            store(chances, i, 1 / (1 + exp(0.0 - maximum(load(chances, i), -700.0))))

    def copy(self, other: "Logistic", steps: int) -> None:
        self.rng.copy(other.rng)
        for row in range(steps):
            self.luck[row] = other.luck[row]
            copy(self.chances[row], other.chances[row])
            for j in range(self.contexts.rows.shape[1]):
                self.contexts.rows[row, j] = other.contexts.rows[row, j]

    def reset(self) -> Floats:
        self.row = self.next_row
        self.next_row += 1
        return self.contexts.show(self.row)

    def step(self, arm: int) -> tuple[float, float]:
        chance = self.chances[self.row, arm]
        reward = chance if self.pays_mean else 1.0 * (self.luck[self.row] < chance)
        return reward, greatest(self.chances[self.row]) - chance

    def midpoint(self) -> float:
        first, second = greatest_two_unpadded(self.chances[self.row])
        return (first + second) / 2
