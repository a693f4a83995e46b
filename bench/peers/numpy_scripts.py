"""NumPy: K-armed agents vectorised over seeds, and linear ones on in-place BLAS calls."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.linalg.blas import dgemm, dger, dtrsm
from scipy.linalg.lapack import dpotrf

from fastrl.kernels.array_types import Floats

from ..suite.workloads import Workload
from ..suite.worlds import Arms
from . import Outcome, Peer, scored, warmup_arms

LOOK_AHEAD = 20  # rows scored at once when the batch is 1


def arms_peers(workload: Workload, world: Arms) -> Iterator[Peer]:
    loop = {"ucb1": ucb1, "thompson": thompson}.get(workload.agent.kind)
    # With fewer numbers in a call, NumPy's microseconds a call leave it far behind.
    if loop is None or workload.seeds * world.arms < 1000:
        return

    def run(seed: int) -> Outcome:
        rng, means = np.random.default_rng(seed), world.means
        pulls = loop(workload.agent, means, workload.seeds, workload.length, rng)
        return Outcome(workload.seeds * workload.length, pulls @ (means.max() - means))

    yield Peer("NumPy", run)


def linear_peers(agent: Any, x: Floats, rewards: Floats) -> Iterator[Peer]:
    def run(seed: int) -> Outcome:
        return scored(rewards, linear(agent, x, rewards, np.random.default_rng(seed)))

    if agent.kind in ("lin-ucb", "lin-ts"):
        yield Peer("NumPy", run)


def ucb1(agent: Any, means: Floats, seeds: int, steps: int, rng: Generator) -> Floats:
    arms = len(means)
    base, pulls = np.arange(seeds) * arms, np.ones(seeds * arms)
    wins = (rng.random((seeds, arms)) < means).ravel().astype(float)
    mean, width, score = wins.copy(), np.ones(seeds * arms), np.empty(seeds * arms)
    for t in range(arms, steps):  # only the pulled arm's mean and 1/sqrt(n) are refreshed
        np.multiply(width, np.sqrt(agent.c * np.log(t)), out=score)
        score += mean
        arm = score.reshape(seeds, arms).argmax(1)
        i = base + arm
        pulls[i] = n = pulls[i] + 1
        wins[i] = w = wins[i] + (rng.random(seeds) < means[arm])
        mean[i], width[i] = w / n, 1 / np.sqrt(n)
    return pulls.reshape(seeds, arms)


def thompson(agent: Any, means: Floats, seeds: int, steps: int, rng: Generator) -> Floats:
    prior = np.array([agent.prior_failures, agent.prior_successes])
    rows, counts = np.arange(seeds), np.ones((2, seeds, len(means))) * prior[:, None, None]
    for _ in range(steps):
        arm = rng.beta(counts[1], counts[0]).argmax(1)
        counts[(rng.random(seeds) < means[arm]).astype(int), rows, arm] += 1
    return counts.sum(0) - prior.sum()  # type: ignore[no-any-return]


def linear(agent: Any, x: Floats, rewards: Floats, rng: Generator) -> Any:
    """LinUCB or LinTS. One product scores a block of rows, and a Woodbury step absorbs it.

    With a batch of 1 it looks ahead, updating the posterior of the block's scores row by row.
    """
    (steps, arms), d = rewards.shape, x.shape[1]
    size = agent.batch if agent.batch > 1 else LOOK_AHEAD
    state = np.tile(np.eye(d, d + 1) / agent.ridge, (arms, 1, 1))  # [A^-1 | θ]
    fortran, forced = [matrix.T for matrix in state], warmup_arms(agent, steps, arms)
    z, eye, choices = np.empty((arms, size, d + 1)), np.eye(size), np.empty(steps, int)
    samples = agent.kind == "lin-ts"
    if samples:
        shape, scale = np.full(arms, agent.prior_shape), np.full(arms, agent.prior_scale)

    def multipliers(rows: int) -> Any:
        if not samples:
            return agent.alpha
        noise = scale / rng.standard_gamma(shape, (rows, arms))
        return (np.sqrt(noise) * rng.standard_normal((rows, arms))).T

    for t in range(0, steps, size):
        xb, rb, a = x[t : t + size], rewards[t : t + size], choices[t : t + size]
        np.matmul(xb, state, out=z)
        if agent.batch > 1:
            a[:] = (z[:, :, d] + multipliers(size) * np.sqrt(np.vecdot(z[:, :, :d], xb))).argmax(0)
            if forced[t] >= 0:
                np.copyto(a, forced[t : t + size], where=forced[t : t + size] >= 0)
        else:
            post = np.concatenate([z[:, :, :d] @ xb.T, z[:, :, d:]], axis=2)  # [covariance | mean]
            for i in range(size):
                weight = multipliers(1)[:, 0] if samples else agent.alpha
                if (k := forced[t + i]) < 0:
                    k = (post[:, i, size] + weight * np.sqrt(post[:, i, i])).argmax()
                a[i], row = k, post[k, i].copy()
                row[size] -= rb[i, k]
                dger(-1 / (1 + row[i]), row, row[:size], a=post[k].T, overwrite_a=1)
                if samples:
                    shape[k] += 0.5
                    scale[k] += row[size] ** 2 / (1 + row[i]) / 2
        order = a.argsort(kind="stable")
        arm = a[order]
        w = z[arm, order]
        w[:, d] -= rb[order, arm]
        gram = (w[:, :d] @ xb[order].T) * (arm[:, None] == arm) + eye  # block diagonal
        w = dtrsm(1.0, dpotrf(gram.T, overwrite_a=1, clean=0)[0], w.T, side=1, overwrite_b=1)
        left, end, counts = np.asfortranarray(w[:d]), 0, np.bincount(arm, minlength=arms)
        for k in counts.nonzero()[0].tolist():
            start, end = end, end + counts[k]
            dgemm(-1.0, w[:, start:end], left[:, start:end], 1.0, fortran[k], 0, 1, 1)
        if samples and agent.batch > 1:
            shape += counts / 2
            scale += np.bincount(arm, w[d] ** 2, arms) / 2
    return choices
