"""The shares s = softmax(φ x) of LinRS and LinSRS, learned from the agent's own choices."""

from ...array_types import Floats
from ...compiler.formulas import over
from ...compiler.state import State, filled, natural, scratch, size, using
from ...compiler.vector import WIDE, WIDTH, fma, load_wide, store
from ...numerics.arrays import ABSENT, assign, boltzmann, padded, padded_size
from .tiles import AT_ONCE, Tile, add_outer_products, multiply, rows_of, zeros


class Reliability(State):
    """Once a batch, φ += learning_rate * the mean of (y - s) x' over the last ``window`` batches.

    The target is y = (w onehot(arm) + ρ) / (w + 1), where ρ holds the arms' shares of all pulls.
    """

    def __init__(
        self, arms: int, features: int, batch: int, learning_rate: float, w: float, window: int
    ) -> None:
        self.arms, self.learning_rate, self.w = size(arms), learning_rate, w
        self.phi = self.gradient = rows_of(features, padded_size(arms), used=arms)
        # A ring of each batch's part of the gradient.
        self.past = rows_of(features, window, padded_size(arms), used=arms)
        self.errors = using(filled((batch, padded_size(arms))), batch, arms)
        self.logits, self.shares = scratch(padded(arms, 0.0, ABSENT)), scratch(padded(arms))
        self.pulls = padded(arms)
        self.slot = self.batches = natural()

    def see(self, x: Floats) -> None:
        multiply(self.phi, x, self.logits)
        whole = boltzmann(self.logits, 1.0, self.shares)
        assign(self.shares, 1 / whole * over(self.shares, self.arms))

    def add(self, row: int, arm: int, steps: int) -> None:
        """Keep y - s for this row of the batch."""
        errors, per_pull = self.errors[row], 1 / (max(steps, 1) * (self.w + 1))
        assign(errors, over(self.pulls, self.arms) * per_pull - over(self.shares, self.arms))
        errors[arm] += self.w / (self.w + 1) if steps else 1.0
        self.pulls[arm] += 1

    def descend(self, contexts: Floats) -> None:
        errors, columns = self.errors, contexts.shape[1]
        self.batches = min(self.batches + 1, len(self.past))
        rate, past = self.learning_rate / (self.batches * len(errors)), self.past[self.slot]
        for arm in range(0, len(self.phi), WIDTH):
            for j in range(0, columns, AT_ONCE * WIDE):
                k = min(j + WIDE, columns - WIDE)
                tiles = add_outer_products((zeros(), zeros()), 1.0, errors, arm, contexts, j, k)
                self.slide(past, arm * columns + j, tiles[0], rate)
                if AT_ONCE > 1 and k > j:
                    self.slide(past, arm * columns + k, tiles[1], rate)
        self.slot = self.slot + 1 if self.slot + 1 < len(self.past) else 0

    def slide(self, past: Floats, at: int, tile: Tile, rate: float) -> None:
        """Put the newest batch in the place of the oldest, and step along the window's sum."""
        for newest in tile:
            gradient = load_wide(self.gradient, at) + (newest - load_wide(past, at))
            store(past, at, newest)
            store(self.gradient, at, gradient)
            store(self.phi, at, fma(rate, gradient, load_wide(self.phi, at)))
            at += self.phi.shape[1]
