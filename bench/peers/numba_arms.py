"""Tuned Numba on Bernoulli arms. Each function returns how often it pulled each arm.

An arm's terms are cached until it is pulled. The arms are shuffled for each run, so that UCB1
may give ties to the first of them.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from fastrl.kernels.array_types import Floats

from ..suite.workloads import Workload
from ..suite.worlds import Arms
from . import Outcome, Peer, inlined, jit, runs_per_call

EPS = 2.0**-52


def peers(workload: Workload, world: Arms) -> Iterator[Peer]:
    loop, names = LOOPS[workload.agent.kind]
    parameters = tuple(getattr(workload.agent, name) for name in names)
    means, runs = world.means, runs_per_call(workload)

    def run(seed: int, steps: int = workload.length) -> Outcome:
        rng = np.random.default_rng(seed)
        return Outcome(runs * steps, regrets(loop, runs, means, steps, rng, parameters))

    run(0, steps=0)
    yield Peer("tuned Numba", run)


@jit
def regrets(loop: Any, runs: int, means: Floats, steps: int, rng: Generator, rest: Any) -> Floats:
    totals, means = np.empty(runs), means.copy()
    for run in range(runs):
        for k in range(len(means)):
            other = int(rng.random() * (k + 1))
            means[k], means[other] = means[other], means[k]
        totals[run] = loop(means, steps, rng, *rest) @ (means.max() - means)
    return totals


@inlined
def random_argmax(scores: Floats, rng: Generator) -> int:
    best, top, ties = 0, scores[0], 1
    for k in range(1, len(scores)):
        if scores[k] > top:
            best, top, ties = k, scores[k], 1
        elif scores[k] == top:
            ties += 1
    for _ in range(int(rng.random() * ties) if ties > 1 else 0):
        best += 1
        while scores[best] != top:
            best += 1
    return best


@inlined
def roulette(weights: Floats, total: float, rng: Generator) -> int:
    u, a, running = rng.random() * total, 0, weights[0]
    while u >= running and a < len(weights) - 1:
        a += 1
        running += weights[a]
    return a


@inlined
def srs_choice(share: Floats, value: Floats, aleph: float, work: Floats, rng: Generator) -> int:
    """Neither the shares nor z need to sum to 1, since the roulette ignores their scale."""
    best = random_argmax(value, rng)
    if value[best] >= aleph:
        return best
    top, total = 0.0, 0.0
    for k in range(len(work)):
        top = max(top, share[k] * (aleph - value[k]))
    for k in range(len(work)):
        gap = aleph - value[k]
        work[k] = (top - share[k] * gap + EPS * top) / gap
        total += work[k]
    return roulette(work, total, rng)


@inlined
def pull(a: int, means: Floats, pulls: Floats, value: Floats, rng: Generator) -> None:
    pulls[a] += 1
    value[a] += ((rng.random() < means[a]) - value[a]) / pulls[a]


@jit
def rs(means: Floats, steps: int, rng: Generator, aleph: float) -> Floats:
    pulls, value = np.full(len(means), 1e-4), np.full(len(means), 0.5)
    score = pulls * (value - aleph)
    for _ in range(steps):
        a = random_argmax(score, rng)
        pull(a, means, pulls, value, rng)
        score[a] = pulls[a] * (value[a] - aleph)
    return pulls - 1e-4  # type: ignore[no-any-return]


@jit
def srs(means: Floats, steps: int, rng: Generator, aleph: float) -> Floats:
    pulls, value, work = np.full(len(means), 1e-4), np.full(len(means), 0.5), np.empty(len(means))
    for _ in range(steps):
        pull(srs_choice(pulls, value, aleph, work, rng), means, pulls, value, rng)
    return pulls - 1e-4  # type: ignore[no-any-return]


@jit
def ucb1(means: Floats, steps: int, rng: Generator, c: float) -> Floats:
    pulls, value, spread = np.zeros(len(means)), np.zeros(len(means)), np.empty(len(means))
    for t in range(steps):
        a = t
        if t >= len(means):
            width, top = np.sqrt(c * np.log(t)), -np.inf
            for k in range(len(means)):
                score = value[k] + width * spread[k]
                if score > top:
                    a, top = k, score
        pull(a, means, pulls, value, rng)
        spread[a] = 1 / np.sqrt(pulls[a])
    return pulls


@jit
def kl_ucb(means: Floats, steps: int, rng: Generator) -> Floats:
    """Newton's method goes on from each arm's last bound, and mostly needs one iteration."""
    pulls, value = np.zeros(len(means)), np.zeros(len(means))
    bound, entropy = np.ones(len(means)), np.zeros(len(means))
    for t in range(steps):
        budget = np.log(t)
        for k in range(len(means) if t >= len(means) else 0):
            p, q, step = value[k], bound[k], 1.0
            while p < 1 and abs(step) > 1e-4 * min(q - p, 1 - q) + 1e-15:
                excess = -entropy[k] - p * np.log(q) - (1 - p) * np.log(1 - q) - budget / pulls[k]
                step = max(excess * q * (1 - q) / (q - p), 0.9 * (q - 1))
                q -= step
            bound[k] = q
        a = t if t < len(means) else random_argmax(bound, rng)
        pull(a, means, pulls, value, rng)
        p = value[a]
        entropy[a] = -p * np.log(p) - (1 - p) * np.log(1 - p) if 0 < p < 1 else 0.0
        bound[a] = bound[a] if p < bound[a] < 1 else (p + 1) / 2
    return pulls


@jit
def thompson(means: Floats, steps: int, rng: Generator, wins: float, losses: float) -> Floats:
    won, lost = np.full(len(means), wins), np.full(len(means), losses)
    for _ in range(steps):
        a, top = 0, -1.0
        for k in range(len(means)):
            odds = rng.standard_gamma(won[k]) / rng.standard_gamma(lost[k])
            if odds > top:
                a, top = k, odds
        reward = rng.random() < means[a]
        won[a] += reward
        lost[a] += 1 - reward
    return won + lost - wins - losses  # type: ignore[no-any-return]


@jit
def epsilon_greedy(means: Floats, steps: int, rng: Generator, epsilon: float) -> Floats:
    pulls, value = np.zeros(len(means)), np.zeros(len(means))
    for _ in range(steps):
        explores = rng.random() < epsilon
        a = int(rng.random() * len(means)) if explores else random_argmax(value, rng)
        pull(a, means, pulls, value, rng)
    return pulls


@jit
def softmax(means: Floats, steps: int, rng: Generator, temperature: float) -> Floats:
    pulls, value, weights = np.zeros(len(means)), np.zeros(len(means)), np.ones(len(means))
    total = weights.sum()
    for _ in range(steps):
        a = roulette(weights, total, rng)
        pull(a, means, pulls, value, rng)
        weight = np.exp(value[a] / temperature)
        total, weights[a] = total + weight - weights[a], weight
    return pulls


@jit
def exp3(means: Floats, steps: int, rng: Generator, gamma: float) -> Floats:
    arms, pulls, weights = len(means), np.zeros(len(means)), np.ones(len(means))
    total = weights.sum()
    for _ in range(steps):
        a = int(rng.random() * arms) if rng.random() < gamma else roulette(weights, total, rng)
        pulls[a] += 1
        if rng.random() < means[a]:
            chance = (1 - gamma) * weights[a] / total + gamma / arms
            weight = weights[a] * np.exp(gamma / (chance * arms))
            total, weights[a] = total + weight - weights[a], weight
            if total > 1e100:
                weights = np.maximum(weights / total, 1e-200)  # subnormals are slow
                total = weights.sum()
    return pulls


@jit
def uniform(means: Floats, steps: int, rng: Generator) -> Floats:
    pulls, value = np.zeros(len(means)), np.zeros(len(means))
    for _ in range(steps):
        pull(int(rng.random() * len(means)), means, pulls, value, rng)
    return pulls


LOOPS: dict[str, tuple[Any, list[str]]] = {
    "rs": (rs, ["aleph"]),
    "srs": (srs, ["aleph"]),
    "ucb1": (ucb1, ["c"]),
    "kl-ucb": (kl_ucb, []),
    "thompson": (thompson, ["prior_successes", "prior_failures"]),
    "epsilon-greedy": (epsilon_greedy, ["epsilon"]),
    "softmax": (softmax, ["temperature"]),
    "exp3": (exp3, ["exploration"]),
    "uniform": (uniform, []),
}
