"""Random users' classes: each is refused with its line, or takes the steps that Python takes.

For other seeds: ``FASTRL_GENERATED=100:140 pytest tests/user_code/test_generated.py -s``.
"""

import os
import random
import re
import runpy
import textwrap

import pytest

import fastrl
from fastrl import InputError, envs

SEEDS = range(*map(int, os.environ.get("FASTRL_GENERATED", "0:3").split(":")))
ARMS, STEPS = envs.Bernoulli([0.2, 0.4, 0.6, 0.8]), 25

# A <name> is replaced by one of these. <name1> is the same one throughout a statement.
# The first two of each kind contain no further choice of that kind.
WORDS = {
    "count": ["self.i", "self.j"],
    "floats": ["self.a", "self.b"],
    "small": ["2", "3", "-2", "-3", "5", "-7"],
    "index": ["arm", "-1", "self.t % 4", "-(self.t % 4) - 1", "<whole> % 4"],
    "divisor": ["<small>", "(arm + 1)", "(-1 - self.t % 5)"],
    "sign": ["+", "-"],
    "three": [":3", "1:", "-3:", ":-1", "2::-1", ":0:-1"],
    "span": ["arm:", ":arm", "self.i:", ":self.j", "self.i:self.j", "::2", "self.j::-2", "3:1"],
    "row": ["self.a", "self.b", "self.m[<index>]", "self.m[:, <index>]", "self.a[::-1]", "self.v"],
    "whole": [
        "self.i", "self.j", "arm", "<small>", "int(self.n[<index>])", "(-<whole>)",
        "(<whole> + <whole>)", "(<whole> - <whole>)", "(<whole> * <small>)", "abs(<whole>)",
        "(<whole> // <divisor>)", "(<whole> % <divisor>)", "((<small>) ** (self.t % 19) % 11)",
        "(<count> ** 2)", "min(<whole>, <whole>)", "int(<real>)", "round(<real>)",
        "math.floor(<real>)", "(<whole> >> arm)", "(<count> << arm)", "(<whole> & <whole>)",
        "divmod(<whole>, <divisor>)[<bit>]", "len(<row>[<span>])", "int(np.argmax(<row>))",
        "(<whole> if <truth> else <whole>)", "folded(<whole>)", "self.scaled(<whole>)",
    ],
    "bit": ["0", "1"],
    "real": [
        "self.x", "reward", "<row>[<index>]", "(<whole> / 4)", "(<real> <sign> <real>)",
        "(<real> * <small>)", "(<real> // <divisor>)", "(<real> % <divisor>)",
        "(1.0 * (-2) ** (<count> % 7 - 4))", "(4 ** (30 + arm) / 4 ** 31)", "(0.5 * 4 ** -arm)",
        "<row>[<span>].sum()", "<row>.max()", "max(<real>, <real>)", "self.m.flat[<count>]",
    ],
    "truth": ["reward > 0", "self.i < self.j", "<whole> % 2", "-2 < <real> <= 3"],
    "new": [
        "(self.a + 1)", "(-self.b)", "(<row> <sign> <row>)", "(<row> * <small>)", "<row>.copy()",
        "(<new> - <real>)", "(<row> // <divisor>)", "(<row> % <divisor>)", "(self.n / 2)",
        "np.where(<row> > 0, <row>, <new>)", "np.maximum(<row>, <row>)", "np.abs(<new>)",
        "np.cumsum(<row>)", "np.roll(<row>, <count>)", "<row>[ORDER]", "doubled(<row>)",
    ],
    "array": ["<row>", "<new>"],
}  # fmt: skip

SAFE = [
    "<count> = <whole>",
    "<count> <sign>= <whole>",
    "<count> //= <divisor>",
    "self.i, self.j = self.j, <whole>",
    "self.x <sign>= <real>",
    "self.n[<index>] = self.n[<index>] // <divisor> - <whole>",
    "self.n = self.n[::-1] % <divisor> + self.n // <divisor> + <whole>",
    "self.n **= 2",
    "self.a = <new>",
    "self.a = self.b.copy()\nself.b[<index>] = <real>",
    "<floats> <sign>= <array>",
    "<row>[:] = <array>",
    "<row>[<three>] = <row>[<three>]",
    "<row1>[<three>] <sign>= <row1>[<three>]",
    "<row>[<span>] = <real>",
    "<row1>[<row1> > <small>] = <real>",
    "<row1>[ORDER] = <row1>",
    "<row>[ORDER] += <array>",
    "self.m <sign>= self.m.T",
    "self.m[:] = self.m[::-1] + <array>",
    "self.m[1:3, <three>] = <row>[<three>]",
    "self.m.flat[<count>] = <real>",
    "self.m[0], self.m[arm] = self.m[arm], self.m[0]",
    "np.add(<row1>[::-1], <array>, <row1>)",
    "<u> = <row>\n<u> <sign>= <array>\n<u>[<index>] = <real>",
    "<u> = <row>\n<u> = <u> + 1\n<u>[<index>] = 3\nself.x += <u>.sum()",
    "<u> = <new>\n<u> /= 2\nself.a = <u>\n<u>[<index>] = <real>",
    "<u> = <new>\n<w> = <u>[<three>]\n<w> *= 2\n<row>[:] = <u>",
    "<u> = <row> + 1\n<row>[:] = <real>\nself.b += <u>",
    "<u> = self.a if <truth> else self.b\n<u> -= <array>",
    "<u> = <new>\nfor _ in range(3):\n    <w> = <u>\n    <u> = <u>[::-1] + <row>\nself.b += <w>",
    "<u> = [<row> + k for k in range(3)]\nself.b -= <u>[arm % 3]",
    "for k in range(<count>, <count>, <small>):\n    self.n[k % 4] += k",
    "for k, value in enumerate(self.a):\n    self.a[3 - k] += value",
    "<u> = <whole>\nwhile abs(<u>) > 1:\n    <u> //= -3\n    self.x += <u>",
    "if <truth>:\n    self.a = <new>\nelse:\n    <count> = <whole>",
    "shift(<row>, <array>)",
    "self.view()[<index>] <sign>= <real>",
    "self.renew(<real>)",
    "self.view()[<index>] = sum([<real> * k for k in range(3)])",
    "self.n[self.n % 4] = self.n",
]
# Each differs from Python if it is compiled naively.
DOUBTFUL = [
    "self.a = self.b\nself.b[arm] += 1",
    "self.a, self.b = self.b, self.a",
    "<u> = self.a\nself.a = <new>\nself.x += <u>[arm]",
    "<u> = self.a[1:]\nself.renew(1.0)\nself.x += <u>[0]",
    "<u> = <new>\n<w> = <u>\nself.a = <u>\n<w>[arm] = 7",
    "self.a = self.view()\nself.a[arm] += 1",
    "self.b = <new>",
    "self.a = self.n + 1\nself.a[arm] = 0.5",
    "self.i = self.i / 2",
    "self.n[arm] += 0.5",
    "self.x += (self.a[0] > 0) + (self.a[1] > 0)",
]

SOURCE = """\
import math

import numpy as np

import pytest

import fastrl

ORDER = np.array([2, 0, 3, 1])


def folded(k):
    return k % -5 + k // 3


def doubled(array):
    return 2 * array


def shift(array, by):
    array += by


class Base(fastrl.BanditAgent):
    measures = ("digest",)

    def setup(self, arms, features):
        self.t, self.i, self.j, self.x, self.digest = 0, 3, -5, 0.25, 0
        self.a, self.b = np.arange(4.0) - 1.5, np.array([3.0, -1.0, 0.5, 2.0])
        self.n, self.m = np.array([4, -3, 0, 7]), np.arange(16.0).reshape(4, 4) - 6
        self.v = {view}

    def select(self, x):
        return self.digest % 4

    def update(self, x, arm, reward):
        self.t += 1
{base}

    def scaled(self, k):
        return 2 * k - self.i

    def view(self):
        return self.m[self.t % 4]

    def renew(self, by):
        self.a = self.a[::-1] + by

    def mixed(self, value):
        '''Takes it into the digest, and gives a small multiple of 1/8, so that sums are exact.'''
        self.digest = (31 * self.digest + int(4096 * value)) % 1_000_003
        return (int(8 * value) + self.digest % 3) % 127 / 8 - 8

    def note(self):
        self.i, self.j = int(self.mixed(self.i)), int(self.mixed(self.j))
        self.x = self.mixed(self.x)
        for k in range(4):
            self.a[k], self.b[k] = self.mixed(self.a[k]), self.mixed(self.b[k])
            self.n[k] = int(self.mixed(self.n[k]))
        for k in range(16):
            self.m[k // 4, k % 4] = self.mixed(self.m[k // 4, k % 4])


class Mine(Base):
    def update(self, x, arm, reward):
        {parent}x, arm, reward)
{child}

    def scaled(self, k):
        return super().scaled(-k) // 3
"""


def expanded(text, rng, depth=0):
    chosen = {}

    def word(match):
        if match[0] not in chosen or not match[2]:
            choices = WORDS[match[1]]
            choice = rng.choice(choices if depth < 2 else choices[:2])
            chosen[match[0]] = expanded(choice, rng, depth + 1)
        return chosen[match[0]]

    return re.sub(r"<([a-z]+)(1?)>", word, text)


def source_of(seed):
    rng = random.Random(seed)
    statements = rng.sample(SAFE, 12)
    if seed % 4 == 2:
        statements[1] = DOUBTFUL[seed // 4 % len(DOUBTFUL)]
    blocks = [
        expanded(text.replace("<u>", f"u{k}").replace("<w>", f"w{k}"), rng) + "\nself.note()"
        for k, text in enumerate(statements)
    ]
    base, child = (textwrap.indent("\n".join(half), 8 * " ") for half in (blocks[:6], blocks[6:]))
    view = rng.choice(["self.b", "self.m[2]"])
    parent = rng.choice(["super().update(", "Base.update(self, "])
    return SOURCE.format(base=base, child=child, view=view, parent=parent)


def outcome(path):
    agent = runpy.run_path(str(path))["Mine"]()
    try:
        results = fastrl.run(ARMS, agent, steps=STEPS, seeds=[0], record_every=1, jobs=1)
    except InputError as error:
        assert re.search(rf"{path.name}, line \d+", str(error))
        return f"refused: {error}"
    if errors := results.runs["error"].dropna().tolist():
        return f"failed: {errors[0]}"
    columns = ["reward", "digest"]
    steps = fastrl.trace(ARMS, agent, steps=STEPS)[columns]
    assert steps["digest"].nunique() > STEPS / 2
    return "same" if (steps == results.curves[columns]).all(axis=None) else "different"


@pytest.mark.slow
def test_a_class_is_refused_or_takes_the_steps_of_its_trace(tmp_path):
    outcomes = {}
    for seed in SEEDS:
        (path := tmp_path / f"class_{seed}.py").write_text(source_of(seed))
        outcomes[path] = outcome(path)
        print(path, outcomes[path], flush=True)
    compiled = {path: found for path, found in outcomes.items() if not found.startswith("refused")}
    assert compiled == dict.fromkeys(compiled, "same")
    assert len(compiled) > len(outcomes) / 2
