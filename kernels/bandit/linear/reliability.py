"""The shares s = softmax(φ x) of LinRS and LinSRS, learned from the agent's own choices."""

from ...array_types import Floats
from ...compiler.state import State, filled, natural, scratch
from ...compiler.vector import WIDTH, fma, load, store
from ...numerics.arrays import ABSENT, boltzmann, padded, padded_size, set_scaled
from .tiles import Tile, add_outer_products, multiply, zeros


class Reliability(State):
    """Once a batch, φ += learning_rate * the mean of (y - s) x' over the last ``window`` batches.

    The target is y = (w onehot(arm) + ρ) / (w + 1), where ρ holds the arms' shares of all pulls.
    """

    def __init__(
        self, arms: int, features: int, batch: int, learning_rate: float, w: float, window: int
    ) -> None:
        self.learning_rate, self.w = learning_rate, w
        shape = padded_size(arms), padded_size(features)
        self.phi, self.gradient = filled(shape), filled(shape)
        self.past = filled((window, *shape))  # a ring of each batch's part of the gradient
        self.errors = filled((batch, shape[0]))
        self.logits, self.shares = scratch(padded(arms, 0.0, ABSENT)), scratch(padded(arms))
        self.pulls = padded(arms)
        self.slot = self.batches = natural()

    def see(self, x: Floats) -> None:
        multiply(self.phi, x, self.logits)
        set_scaled(self.shares, 1 / boltzmann(self.logits, 1.0, self.shares), self.shares)

    def add(self, row: int, arm: int, steps: int) -> None:
        """Keep y - s for this row of the batch."""
        errors, per_pull = self.errors[row], 1 / (max(steps, 1) * (self.w + 1))
        for i in range(0, len(errors), WIDTH):
            store(errors, i, load(self.pulls, i) * per_pull - load(self.shares, i))
        errors[arm] += self.w / (self.w + 1) if steps else 1.0
        self.pulls[arm] += 1

    def descend(self, contexts: Floats) -> None:
        errors, size = self.errors, contexts.shape[1]
        self.batches = min(self.batches + 1, len(self.past))
        rate, past = self.learning_rate / (self.batches * len(errors)), self.past[self.slot]
        for arm in range(0, len(self.phi), WIDTH):
            for j in range(0, size, 2 * WIDTH):
                k = min(j + WIDTH, size - WIDTH)
                tiles = add_outer_products((zeros(), zeros()), 1.0, errors, arm, contexts, j, k)
                self.slide(past, arm * size + j, tiles[0], rate)
                if k > j:
                    self.slide(past, arm * size + k, tiles[1], rate)
        self.slot = self.slot + 1 if self.slot + 1 < len(self.past) else 0

    def slide(self, past: Floats, at: int, tile: Tile, rate: float) -> None:
        """Put the newest batch in the place of the oldest, and step along the window's sum."""
        for newest in tile:
            gradient = load(self.gradient, at) + (newest - load(past, at))
            store(past, at, newest)
            store(self.gradient, at, gradient)
            store(self.phi, at, fma(rate, gradient, load(self.phi, at)))
            at += self.phi.shape[1]
