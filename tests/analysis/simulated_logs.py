"""Logs on which every policy is worth the same, and how often the statistics say so.

For the table in the manual: python -m tests.analysis.simulated_logs
"""

import numpy as np
import pandas as pd

import fastrl
from fastrl.analysis import statistics

ROWS, ARMS = 2000, 5
AGENTS = [{"kind": ["uniform", "ucb1", "lin-ucb"]}, {"kind": "epsilon-greedy", "epsilon": [0, 0.1]}]
# The true mean, and a way to draw rewards.
REWARDS = {
    "rare clicks": (0.005, lambda rng, rows: 1 * (rng.random(rows) < 0.005)),
    "common clicks": (0.3, lambda rng, rows: 1 * (rng.random(rows) < 0.3)),
    "normal": (2.0, lambda rng, rows: rng.normal(2, 3, rows)),
    "rare purchases": (
        0.05,
        lambda rng, rows: rng.exponential(1, rows) * (rng.random(rows) < 0.05),
    ),
}


class Loyal(fastrl.BanditAgent):
    arm: int = 0

    def select(self, x):
        return self.arm

    def update(self, x, arm, reward):
        pass


def equal_log(rng, rewards, skewed=False, rows=ROWS):
    """With ``skewed``, the logging policy favours an arm that depends on the context."""
    x = rng.normal(size=rows)
    favourite, greed = (x > 0).astype(int), 0.6 * skewed
    arm = np.where(rng.random(rows) < greed, favourite, rng.integers(ARMS, size=rows))
    chance = (1 - greed) / ARMS + greed * (arm == favourite)
    return pd.DataFrame({"arm": arm, "r": REWARDS[rewards][1](rng, rows), "x": x, "p": chance})


def replay(frame, agents=AGENTS, seeds=10, top=None, **settings):
    named = {"propensity": "p"} if "p" in frame else {}
    named |= {"contexts": ["x"]} if "x" in frame else {}
    environment = {"kind": "log", "path": frame, "arm": "arm", "reward": "r"} | named | settings
    spec = {"environment": environment, "agent": agents, "seeds": seeds, "record_every": len(frame)}
    return fastrl.sweep(spec | (top or {}), jobs=1)


def judge(results, truth, seeds, measure=None):
    """The share of intervals that cover the truth, and whether there was any verdict."""
    runs, schema = results.runs[results.runs["seed"] < seeds], results.stored.schema
    summary = statistics.summary(runs, schema, measure)
    covered = (summary["low"] <= truth) & (truth <= summary["high"])
    return covered.mean(), statistics.compare(runs, schema, measure)["significant"].any()


def main(logs=40):
    cases = [(name, False, None) for name in REWARDS]
    cases += [("common clicks", True, None), ("common clicks", False, "given")]
    for number, (rewards, skewed, order) in enumerate(cases):
        rng, found = np.random.default_rng(number), []
        for _ in range(logs):
            results = replay(equal_log(rng, rewards, skewed), seeds=1000, order=order)
            asked = [(10, None), (100, None), (1000, None), (1000, "final_reward")]
            found.append([judge(results, REWARDS[rewards][0], *each) for each in asked])
        cells = [f"{covered:.1%}, {verdicts:.1%}" for covered, verdicts in np.mean(found, axis=0)]
        print(rewards, "skewed" * skewed, order or "", *cells, sep=" | ", flush=True)


def main_for_loyal_agents(logs=100):
    """The hardest case: seeds change nothing, and no two agents share a row."""
    agents = [{"kind": Loyal, "arm": list(range(ARMS))}]
    for number, (rewards, (truth, _)) in enumerate(REWARDS.items()):
        rng = np.random.default_rng(number)
        found = [judge(replay(equal_log(rng, rewards), agents), truth, 10) for _ in range(logs)]
        print(rewards, *(f"{share:.1%}" for share in np.mean(found, axis=0)), sep=" | ")


if __name__ == "__main__":
    main()
    main_for_loyal_agents()
