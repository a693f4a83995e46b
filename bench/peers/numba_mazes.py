"""Tuned Numba in a maze: one run at a time. Each function returns the steps that it took.

NumPy's `Generator` is used throughout, since it draws twice as fast as Numba's own.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import Generator

from fastrl.kernels.array_types import Floats

from ..suite.workloads import Workload
from ..suite.worlds import Maze
from . import Outcome, Peer, inlined, jit, runs_per_call

Task = tuple[Any, int, int, float, int]  # next states, start, goal, step reward, max_steps
Learning = tuple[float, float, float]  # learning rate, discount, epsilon
NEGLIGIBLE = 2.0**-54  # added to 1, it changes nothing


def peers(workload: Workload, maze: Maze) -> Iterator[Peer]:
    agent = workload.agent
    task = *maze.moves(), maze.maze.step_reward, maze.maze.load().max_steps
    loop: Any
    if agent.kind == "profit-sharing":
        loop, parameters = profit_sharing, [agent.ratio, agent.initial_weight]
    elif agent.kind == "effective-rule":
        loop, parameters = effective_rule, [agent.theta, agent.initial_weight, agent.epsilon]
    elif agent.kind == "OwnRSGRC":
        loop, parameters = rs_grc, [agent.aleph, agent.rate, agent.discount]
    else:
        loop = {"sarsa": sarsa, "monte-carlo": monte_carlo}.get(agent.kind, q_learning)
        parameters = [(agent.learning_rate, agent.discount, agent.epsilon)]
        if agent.kind == "dyna-q":
            loop, parameters = dyna_q, [*parameters, agent.planning]
        elif agent.kind == "sarsa" and agent.trace:
            loop, parameters = sarsa_lambda, [*parameters, agent.trace]

    def run(seed: int, episodes: int = workload.length) -> Outcome:
        arguments = task, episodes, np.random.default_rng(seed), *parameters
        steps = repeat(loop, runs_per_call(workload), arguments)
        return Outcome(steps.sum(), steps)

    run(0, episodes=0)
    yield Peer("tuned Numba", run)


@jit
def repeat(loop: Any, runs: int, arguments: Any) -> Any:
    return np.array([loop(*arguments) for _ in range(runs)])


@inlined
def greatest(q: Floats, s: np.uint32) -> float:
    return max(q[s, 0], q[s, 1], q[s, 2], q[s, 3])  # type: ignore[no-any-return]


@inlined
def epsilon_greedy(q: Floats, s: np.uint32, epsilon: float, rng: Generator) -> int:
    u = rng.random()
    if u < epsilon:
        return int(4 * u / epsilon) & 3
    top, ties, choice = greatest(q, s), 0, 0
    for a in range(4):
        ties += q[s, a] == top
        choice = a if q[s, a] == top else choice
    if ties > 1:
        skip = int(ties * (u - epsilon) / (1 - epsilon))
        for a in range(4):
            choice = a if q[s, a] == top and skip >= 0 else choice
            skip -= q[s, a] == top
    return choice


@jit
def profit_sharing(task: Task, episodes: int, rng: Generator, ratio: float, initial: float) -> int:
    table, start, goal, _, limit = task
    w, rules, steps = np.full(table.shape, initial), np.empty(limit, np.uint32), 0
    flat = w.reshape(-1)
    for _ in range(episodes):
        s, t = np.uint32(start), 0
        while s != goal and t < limit:
            u = rng.random() * (w[s, 0] + w[s, 1] + w[s, 2] + w[s, 3])
            a, running = 0, w[s, 0]
            while u >= running and a < 3:
                a += 1
                running += w[s, a]
            rules[t] = 4 * s + a
            s, t = table[s, a], t + 1
        steps += t
        credit = 1.0 if s == goal else 0.0
        while t and credit > initial * NEGLIGIBLE:
            t -= 1
            flat[rules[t]] += credit
            credit *= ratio
    return steps


@jit
def effective_rule(
    task: Task, episodes: int, rng: Generator, theta: float, initial: float, epsilon: float
) -> int:
    table, start, goal, _, limit = task
    w, steps = np.full(table.shape, initial), 0
    last, visited = np.full(len(table), -1, np.int8), np.empty(len(table), np.uint32)
    for _ in range(episodes):
        s, t, count = np.uint32(start), 0, 0
        while s != goal and t < limit:
            a = epsilon_greedy(w, s, epsilon, rng)
            if last[s] < 0:
                visited[count] = s
                count += 1
            last[s] = a
            s, t = table[s, a], t + 1
        steps += t
        for i in range(count):
            v = visited[i]
            a, last[v] = last[v], -1
            rival = max(w[v, a ^ 1], w[v, a ^ 2], w[v, a ^ 3])
            if s == goal and w[v, a] <= rival:
                w[v, a] = rival + theta
    return steps


@jit
def q_learning(task: Task, episodes: int, rng: Generator, learning: Learning) -> int:
    (table, start, goal, cost, limit), (alpha, gamma, epsilon) = task, learning
    q, steps = np.zeros(table.shape), 0
    for _ in range(episodes):
        s, end = np.uint32(start), steps + limit
        while s != goal and steps < end:
            a = epsilon_greedy(q, s, epsilon, rng)
            n = table[s, a]
            q[s, a] += alpha * ((1.0 if n == goal else cost + gamma * greatest(q, n)) - q[s, a])
            s, steps = n, steps + 1
    return steps


@jit
def dyna_q(task: Task, episodes: int, rng: Generator, learning: Learning, planning: int) -> int:
    (table, start, goal, cost, limit), (alpha, gamma, epsilon) = task, learning
    q, known, steps, count = np.zeros(table.shape), np.zeros(table.shape, np.bool_), 0, 0
    model = np.empty((table.size, 3), np.uint32)
    for _ in range(episodes):
        s, end = np.uint32(start), steps + limit
        while s != goal and steps < end:
            a = epsilon_greedy(q, s, epsilon, rng)
            n = table[s, a]
            q[s, a] += alpha * ((1.0 if n == goal else cost + gamma * greatest(q, n)) - q[s, a])
            if not known[s, a]:
                known[s, a], model[count, 0], model[count, 1], model[count, 2] = True, s, a, n
                count += 1
            s, steps = n, steps + 1
            for _ in range(planning):
                i = int(rng.random() * count)
                v, b, m = model[i, 0], model[i, 1], model[i, 2]
                q[v, b] += alpha * ((1.0 if m == goal else cost + gamma * greatest(q, m)) - q[v, b])
    return steps


@jit
def sarsa(task: Task, episodes: int, rng: Generator, learning: Learning) -> int:
    (table, start, goal, cost, limit), (alpha, gamma, epsilon) = task, learning
    q, steps = np.zeros(table.shape), 0
    for _ in range(episodes):
        s, end = np.uint32(start), steps + limit
        a = epsilon_greedy(q, s, epsilon, rng)
        while s != goal and steps < end:
            n = table[s, a]
            b = epsilon_greedy(q, n, epsilon, rng)
            q[s, a] += alpha * ((1.0 if n == goal else cost + gamma * q[n, b]) - q[s, a])
            s, a, steps = n, b, steps + 1
    return steps


@jit
def sarsa_lambda(
    task: Task, episodes: int, rng: Generator, learning: Learning, trace: float
) -> int:
    """Only the rules with a trace are updated, and a trace is dropped once it is negligible."""
    (table, start, goal, cost, limit), (alpha, gamma, epsilon) = task, learning
    q, traces, steps = np.zeros(table.shape), np.zeros(table.size), 0
    flat, traced = q.reshape(-1), np.empty(table.size, np.uint32)
    cutoff = NEGLIGIBLE if cost else 1e-150  # beside values of 0, even a tiny one decides a choice
    for _ in range(episodes):
        s, end, count = np.uint32(start), steps + limit, 0
        a = epsilon_greedy(q, s, epsilon, rng)
        while s != goal and steps < end:
            n = table[s, a]
            b = epsilon_greedy(q, n, epsilon, rng)
            change = alpha * ((1.0 if n == goal else cost + gamma * q[n, b]) - q[s, a])
            if traces[4 * s + a] == 0:
                traced[count] = 4 * s + a
                count += 1
            traces[4 * s + a], kept = 1.0, 0
            for i in range(count):
                rule = traced[i]
                flat[rule] += change * traces[rule]
                traces[rule] *= gamma * trace
                if traces[rule] < cutoff:
                    traces[rule] = 0.0
                else:
                    traced[kept] = rule
                    kept += 1
            s, a, steps, count = n, b, steps + 1, kept
        for i in range(count):
            traces[traced[i]] = 0.0
    return steps


@jit
def monte_carlo(task: Task, episodes: int, rng: Generator, learning: Learning) -> int:
    (table, start, goal, cost, limit), (alpha, gamma, epsilon) = task, learning
    q, first_use, steps = np.zeros(table.shape), np.full(table.size, -1, np.int32), 0
    flat, rules = q.reshape(-1), np.empty(limit, np.uint32)
    for _ in range(episodes):
        s, t = np.uint32(start), 0
        while s != goal and t < limit:
            a = epsilon_greedy(q, s, epsilon, rng)
            rules[t] = 4 * s + a
            if first_use[rules[t]] < 0:
                first_use[rules[t]] = t
            s, t = table[s, a], t + 1
        steps += t
        value = 1.0 if s == goal else cost + gamma * greatest(q, s)
        for i in range(t - 1, -1, -1):
            if first_use[rules[i]] == i:
                flat[rules[i]] += alpha * (value - flat[rules[i]])
                first_use[rules[i]] = -1
            value = cost + gamma * value if abs(value) > 1e-300 else cost  # subnormals are slow
    return steps


@inlined
def best_of_four(scores: tuple[float, float, float, float], rng: Generator) -> int:
    top, ties, choice = max(scores[0], scores[1], scores[2], scores[3]), 0, 0
    for a in range(4):
        ties += scores[a] == top
        choice = a if scores[a] == top else choice
    if ties > 1:
        skip = int(ties * rng.random())
        for a in range(4):
            choice = a if scores[a] == top and skip >= 0 else choice
            skip -= scores[a] == top
    return choice


@jit
def rs_grc(
    task: Task, episodes: int, rng: Generator, aleph: float, rate: float, gamma: float
) -> int:
    table, start, goal, cost, limit = task
    q, now, later = np.zeros(table.shape), np.zeros(table.shape), np.zeros(table.shape)
    steps, expected, count = 0, 0.0, 0.0
    for _ in range(episodes):
        s, end, gained, short = np.uint32(start), steps + limit, 0.0, min(expected - aleph, 0.0)
        while s != goal and steps < end:
            level = greatest(q, s) - short
            scores = (
                (now[s, 0] + later[s, 0]) * (q[s, 0] - level),
                (now[s, 1] + later[s, 1]) * (q[s, 1] - level),
                (now[s, 2] + later[s, 2]) * (q[s, 2] - level),
                (now[s, 3] + later[s, 3]) * (q[s, 3] - level),
            )
            a = best_of_four(scores, rng)
            n = table[s, a]
            b = best_of_four((q[n, 0], q[n, 1], q[n, 2], q[n, 3]), rng)
            reward = 1.0 if n == goal else cost
            q[s, a] += rate * (reward + gamma * q[n, b] - q[s, a])
            now[s, a] += 1
            later[s, a] += rate * (gamma * (now[n, b] + later[n, b]) - later[s, a])
            s, steps, gained = n, steps + 1, gained + reward
        expected = (gained + gamma * count * expected) / (1 + gamma * count)
        count = 1 + gamma * count
    return steps
