"""The compiler of packs, against the same methods run by Python, one run at a time."""

import math
from types import MethodType, SimpleNamespace

import numpy as np
import pytest

from fastrl.kernels.compiler.entry import INT, array, entry
from fastrl.kernels.compiler.packs import sources
from fastrl.kernels.compiler.packs.calls import for_each, gather, scatter
from fastrl.kernels.compiler.packs.layout import packed_layout
from fastrl.kernels.compiler.packs.marks import by_lane
from fastrl.kernels.compiler.packs.numbers import Unsupported
from fastrl.kernels.compiler.rows import Rows, Template
from fastrl.kernels.compiler.state import State, filled, fixed, shared, size, using

PRIMES = np.array([2, 3, 5, 7, 11, 13, 17])
SIZES = {"few": 3, "some": 20, "many": 100}  # blended, gathered in the pack, and left in the row


class Wanderer(State):
    def __init__(self):
        self.lanes, self.count = fixed(1), size(3)
        self.n, self.total, self.limit = 0, 0.0, 0
        self.few = using(filled(4), 3)
        self.some, self.many = filled(SIZES["some"]), filled(SIZES["many"], dtype=np.uint32)
        self.primes = shared(PRIMES)

    def step(self):
        n = self.n = (self.n * 5 + 3) % 1009
        if n > self.limit:
            raise ValueError("too large")
        self.few[n % 3] += self.collatz(n + 1)
        if n % 2 == 0 or self.counted(n):
            self.some[n % 20] = max(self.some[n % 7], self.few[n % 3] / 3, math.log(n + 1.5))
        elif 100 < n <= 500:
            self.many[n % 100] += self.factor(n)
        else:
            self.total -= self.uneven(n, n % 4 == 1)
        for i in range(self.count):
            self.total += self.few[i] if self.few[i] > n else 0.5

    def collatz(self, n):
        steps = 0
        while n != 1:
            n = 3 * n + 1 if n & 1 else n >> 1
            steps += 1
            if steps == 30:
                break
        return steps

    def counted(self, n):
        self.total += 1.0
        return n % 5 == 0

    def factor(self, n):
        for prime in self.primes:
            for power in range(1, n % 4):
                if n % (prime * power) == 0:
                    return prime + PRIMES[power]
        return 1

    @by_lane
    def uneven(self, n, doubles):
        found = 0.0
        for i in range(n % 11):
            found += self.some[i] + self.many[i]
        self.few[n % 3] = 0.25
        return math.sqrt(2 * found if doubles else found)


step_each = for_each(Wanderer.step)


def wander(like, addresses, steps):
    places = gather(like, addresses)
    for _ in range(steps):
        for i in range(len(places)):
            step_each(like, places[i])
    scatter(like, places)


def in_packs(starts, limits, steps):
    template = Template(Wanderer())
    rows = Rows(template, len(starts))
    found = dict(rows.attributes())
    found["n"][:], found["limit"][:] = starts, limits
    entry(wander, packed_layout(template, 8, True), array(INT), INT)(0, (rows.addresses, steps))
    return found


def in_python(start, steps):
    arrays = {name: np.zeros(count) for name, count in SIZES.items()}
    run = SimpleNamespace(n=start, total=0.0, limit=1009, count=3, primes=PRIMES, **arrays)
    for name in "step", "collatz", "counted", "factor", "uneven":
        setattr(run, name, MethodType(getattr(Wanderer, name), run))
    for _ in range(steps):
        run.step()
    return run


@pytest.mark.parametrize("runs", [1, 7, 8, 13])
def test_each_lane_takes_its_own_branches_and_loops(runs):
    starts = np.random.default_rng(runs).integers(0, 1009, runs).tolist()
    found = in_packs(starts, 1009, 150)
    for row, start in enumerate(starts):
        expected = in_python(start, 150)
        assert (found["n"][row], found["total"][row]) == (expected.n, expected.total)
        for name, count in SIZES.items():
            assert found[name][row, :count].tolist() == getattr(expected, name).tolist()


def test_a_pack_fails_if_any_of_its_runs_raises():
    with pytest.raises(ValueError, match="pack"):
        in_packs([1, 2, 3], [1009, 1009, 900], 150)


def test_a_file_that_changed_since_its_import_is_not_compiled(tmp_path):
    names, file = {}, tmp_path / "rule.py"
    exec(compile("def rule(x):\n    return x + 1\n", file, "exec"), names)
    file.write_text("def rule(x):\n    return x + 2\n")
    with pytest.raises(Unsupported, match="changed"):
        sources.tree_of(names["rule"])
