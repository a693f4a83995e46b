"""Environments, and the loops that run a twin or a live agent in them."""

import numpy as np

DYNA = """\
.......#G
..#....#.
S.#....#.
..#......
.....#...
........."""

DIRECTIONS = (-1, 0), (1, 0), (0, -1), (0, 1)


class Graph:
    """Deterministic moves, by state and action. Entering a goal pays 1."""

    def __init__(self, moves, start, goals, slip=0, step_reward=0):
        self.moves, self.start, self.goals = np.asarray(moves), start, goals
        self.slip, self.step_reward = slip, step_reward
        self.sizes = dict(zip(("states", "actions"), self.moves.shape, strict=True))

    def episode(self, agent, rng, max_steps=100_000):
        """Play one episode, and return the arguments of each update."""
        state, steps = self.start, []
        while state not in self.goals and len(steps) < max_steps:
            action = move = agent.select(state)
            if rng.random() < self.slip:
                move = rng.integers(self.sizes["actions"])
            following = int(self.moves[state, move])
            arrived = following in self.goals
            cut = not arrived and len(steps) + 1 == max_steps
            steps.append(
                (state, action, 1 if arrived else self.step_reward, following, arrived, cut)
            )
            agent.update(*steps[-1])
            state = following
        return steps

    def greedy_length(self, weights):
        """The greedy policy's steps with ties to the lowest action, or None if it circles."""
        state = self.start
        for length in range(1, len(self.moves) + 1):
            state = self.moves[state, np.argmax(weights[state])]
            if state in self.goals:
                return length
        return None


def maze(text, **options):
    rows = text.split()
    marks = {
        (r, c): mark for r, row in enumerate(rows) for c, mark in enumerate(row) if mark != "#"
    }
    states = {cell: state for state, cell in enumerate(marks)}
    moves = [
        [states.get((r + down, c + right), states[r, c]) for down, right in DIRECTIONS]
        for r, c in marks
    ]
    start = list(marks.values()).index("S")
    return Graph(moves, start, [states[cell] for cell in marks if marks[cell] == "G"], **options)


def bernoulli_regret(agent, means, steps, rng):
    agent.true_means, regret = means, 0
    for _ in range(steps):
        arm = agent.select(None)
        agent.update(None, arm, float(rng.random() < means[arm]))
        regret += max(means) - means[arm]
    return regret


def play_table(agent, contexts, rewards):
    """Go through the rows in order, and return the arm chosen on each."""
    arms = []
    for x, row in zip(contexts, rewards, strict=True):
        arms.append(agent.select(x))
        agent.update(x, arms[-1], row[arms[-1]])
    return arms
