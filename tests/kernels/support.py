import numpy as np

from fastrl.kernels.compiler.entry import FLOAT, INT, WORD, array, entry
from fastrl.kernels.compiler.rows import Rows, Template
from fastrl.kernels.numerics.random import Seeded


class Probe(Seeded):
    def seed(self, words):
        self.rng.seed(words)


def caller(state, seed=0):
    """Seed a state, and return a function that calls its compiled methods."""
    rows = Rows(Template(state), 1)

    def call(method, *arguments):
        types = [
            array(WORD if a.dtype == np.uint64 else FLOAT, a.ndim) if isinstance(a, np.ndarray)
            else FLOAT if isinstance(a, float) else INT
            for a in arguments
        ]  # fmt: skip
        compiled = entry(getattr(type(state), method), rows.template.layout, *types)
        return compiled(int(rows.addresses[0]), arguments)

    call("seed", np.random.SeedSequence(seed).generate_state(3, np.uint64))
    return call
