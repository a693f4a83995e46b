"""The loops that a competent Numba user would write in an afternoon, for the papers' settings.

One run at a time, Numba's own generator, and fastmath and BLAS wherever they help.
"""
# ruff: noqa: NPY002

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

from fastrl.kernels.array_types import Floats

from ..suite.workloads import Workload
from ..suite.worlds import Arms, Maze
from . import Outcome, Peer, scored

EPS = 2.0**-52
UCB, TS, RS, SRS = range(4)
POLICIES = {"ucb1": UCB, "thompson": TS, "rs": RS, "srs": SRS}
POLICIES |= {"lin-ucb": UCB, "lin-ts": TS, "lin-rs": RS, "lin-srs": SRS}


def maze_peer(workload: Workload, maze: Maze) -> Peer:
    agent, (table, start, goal) = workload.agent, maze.moves()
    task = table.astype(np.int64), start, goal

    def run(seed: int) -> Outcome:
        if agent.kind == "q-learning":
            steps = q_learning(*task, workload.length, seed)
        else:
            steps = profit_sharing(*task, agent.ratio, agent.initial_weight, workload.length, seed)
        return Outcome(steps, np.array([steps]))

    return _compiled(run)


def arms_peer(workload: Workload, world: Arms) -> Peer:
    policy, aleph = POLICIES[workload.agent.kind], getattr(workload.agent, "aleph", 0.0)
    # It gives ties to the first arm, so the arms are met in many orders.
    orders = np.random.default_rng(0).permuted(np.tile(world.means, (4096, 1)), axis=1)
    gaps = orders.max() - orders

    def run(seed: int) -> Outcome:
        pulls = bernoulli(policy, orders[seed % 4096], aleph, workload.length, seed)
        return Outcome(workload.length, gaps[seed % 4096, None] @ pulls)

    return _compiled(run)


def linear_peer(agent: Any, x: Floats, rewards: Floats) -> Peer:
    given = getattr(agent, "aleph", 0.0), getattr(agent, "alpha", 0.0), agent.batch, agent.warmup
    policy = POLICIES[agent.kind]
    return _compiled(lambda seed: scored(rewards, linear(policy, x, rewards, *given, seed)))


def _compiled(run: Callable[[int], Outcome]) -> Peer:
    run(0)
    return Peer("plain Numba", run)


@njit
def roulette(weights: Floats) -> int:
    u, a, running = np.random.random() * weights.sum(), 0, weights[0]
    while u >= running and a < len(weights) - 1:
        a += 1
        running += weights[a]
    return a


@njit
def profit_sharing(
    table: Any, start: int, goal: int, ratio: float, initial_weight: float, episodes: int, seed: int
) -> int:
    np.random.seed(seed)
    weights = np.full(table.shape, initial_weight)
    states, actions = np.empty(1 << 22, np.int64), np.empty(1 << 22, np.int64)
    steps = 0
    for _ in range(episodes):
        s, t = start, 0
        while s != goal:
            total = 0.0
            for a in range(4):
                total += weights[s, a]
            u, a, running = np.random.random() * total, 0, weights[s, 0]
            while u >= running and a < 3:
                a += 1
                running += weights[s, a]
            states[t], actions[t] = s, a
            s, t = table[s, a], t + 1
        credit = 1.0
        for i in range(t - 1, -1, -1):
            weights[states[i], actions[i]] += credit
            credit *= ratio
        steps += t
    return steps


@njit
def q_learning(table: Any, start: int, goal: int, episodes: int, seed: int) -> int:
    np.random.seed(seed)
    q, steps = np.zeros(table.shape), 0
    for _ in range(episodes):
        s = start
        while s != goal:
            if np.random.random() < 0.1:
                a = np.random.randint(4)
            else:
                a, ties = 0, 1
                for b in range(1, 4):
                    if q[s, b] > q[s, a]:
                        a, ties = b, 1
                    elif q[s, b] == q[s, a]:
                        ties += 1
                        if np.random.random() * ties < 1:
                            a = b
            n = table[s, a]
            target = 1.0 if n == goal else 0.95 * max(q[n, 0], q[n, 1], q[n, 2], q[n, 3])
            q[s, a] += 0.1 * (target - q[s, a])
            s, steps = n, steps + 1
    return steps


@njit(error_model="numpy")
def srs_weights(share: Floats, value: Floats, aleph: float, out: Floats) -> None:
    best, total, top = value.max(), 0.0, 0.0
    for k in range(len(out)):
        out[k] = 1 / (best - value[k] + EPS if best >= aleph else aleph - value[k])
        total += out[k]
    for k in range(len(out)):
        out[k] /= total
        top = max(top, share[k] / out[k])
    for k in range(len(out)):
        out[k] *= top - share[k] / out[k] + EPS


@njit(error_model="numpy")
def bernoulli(policy: int, means: Floats, aleph: float, steps: int, seed: int) -> Floats:
    np.random.seed(seed)
    arms = len(means)
    pulls, value = np.full(arms, 1e-4), np.full(arms, 0.5)
    wins, score, share = np.zeros(arms), np.empty(arms), np.empty(arms)
    for t in range(steps):
        if policy == SRS:
            for k in range(arms):
                share[k] = pulls[k] / (t + 1e-4 * arms)
            srs_weights(share, value, aleph, score)
            a = roulette(score)
        else:
            width, a = 2 * np.log(t + 1.0), 0
            for k in range(arms):
                if policy == UCB:
                    score[k] = value[k] + np.sqrt(width / pulls[k])
                elif policy == TS:
                    score[k] = np.random.beta(1 + wins[k], 1 + pulls[k] - wins[k])
                else:
                    score[k] = pulls[k] * (value[k] - aleph)
                if score[k] > score[a]:
                    a = k
        reward = 1.0 if np.random.random() < means[a] else 0.0
        pulls[a] += 1
        wins[a] += reward
        value[a] += (reward - value[a]) / pulls[a]
    return pulls


@njit(fastmath=True)
def sherman_morrison(inverse: Floats, theta: Floats, x: Floats, reward: float, v: Floats) -> float:
    d, scale, predicted = len(x), 1.0, 0.0
    for i in range(d):
        total = 0.0
        for j in range(d):
            total += inverse[i, j] * x[j]
        v[i] = total
        scale += total * x[i]
        predicted += theta[i] * x[i]
    gain = (reward - predicted) / scale
    for i in range(d):
        g = v[i] / scale
        for j in range(d):
            inverse[i, j] -= g * v[j]
        theta[i] += v[i] * gain
    return (reward - predicted) * gain


@njit(error_model="numpy")
def linear(
    policy: int,
    x: Floats,
    rewards: Floats,
    aleph: float,
    alpha: float,
    batch: int,
    warmup: int,
    seed: int,
) -> Any:
    """Score each batch with BLAS, then absorb it row by row. LinTS has no intercept here."""
    np.random.seed(seed)
    (steps, arms), d = rewards.shape, x.shape[1]
    inverse = np.empty((arms, d, d))
    inverse[:] = np.eye(d) * (4.0 if policy == TS else 1.0)
    theta, phi, errors = np.zeros((arms, d)), np.zeros((arms, d)), np.zeros((steps, arms))
    pulls, residual, score, v = np.zeros(arms), np.zeros(arms), np.empty(arms), np.empty(d)
    variance, share = np.empty((batch, arms)), np.empty((batch, arms))
    choices = np.empty(steps, np.int64)
    for first in range(0, steps, batch):
        block = x[first : first + batch]
        value, shape, scale = block @ theta.T, 6 + pulls / 2, 6 + residual / 2
        if policy in (UCB, TS):
            for k in range(arms):
                y = block @ inverse[k]
                for i in range(batch):
                    variance[i, k] = np.dot(y[i], block[i])
        else:
            share = np.exp(block @ phi.T)
            share /= share.sum(1).reshape(-1, 1)
        for i in range(batch):
            t = first + i
            for k in range(arms):
                score[k] = value[i, k]
                if policy == UCB:
                    score[k] += alpha * np.sqrt(variance[i, k])
                elif policy == TS:
                    noise = scale[k] / np.random.gamma(shape[k], 1.0)
                    score[k] += np.sqrt(noise * variance[i, k]) * np.random.randn()
                elif policy == RS:
                    score[k] = share[i, k] * (value[i, k] - aleph)
            if policy == SRS:
                srs_weights(share[i], value[i], aleph, score)
            a = roulette(score) if policy == SRS else np.argmax(score)
            if t < arms * warmup:
                a = t // warmup
            if policy >= RS:
                for k in range(arms):
                    target = (0.1 * (k == a) + pulls[k] / t) / 1.1 if t else 1.0 * (k == a)
                    errors[t, k] = target - share[i, k]
            residual[a] += sherman_morrison(inverse[a], theta[a], x[t], rewards[t, a], v)
            pulls[a] += 1
            choices[t] = a
        if policy >= RS:
            end = first + batch
            begin = max(0, end - 5 * batch)
            phi += 0.1 / (end - begin) * (errors[begin:end].T @ x[begin:end])
    return choices
