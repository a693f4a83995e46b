"""What the agents' tests share."""

import numpy as np

import fastrl

STANDARD_ERRORS = 4.5  # a right agent fails about one such comparison in 150,000


def label(case):
    values = case.values() if isinstance(case, dict) else case
    return " ".join(str(getattr(value, "__name__", value)) for value in values)


def simulate(agent, environment, seeds=1, **horizon):
    agents = agent if isinstance(agent, list) else [agent]
    spec = {"agent": agents, "environment": environment, "seeds": seeds, **horizon}
    results = fastrl.sweep(spec, jobs=1)
    assert results.runs["error"].dropna().tolist() == []
    return results


def assert_near(sample, mean, sd, count):
    """Compare a sample's mean with that of ``count`` other draws."""
    sample = np.asarray(sample, float)
    error = np.sqrt(sample.var(ddof=1) / len(sample) + sd**2 / count)
    assert abs(sample.mean() - mean) <= STANDARD_ERRORS * error


def assert_same_mean(sample, other):
    assert_near(sample, np.mean(other), np.std(other, ddof=1), len(other))


def assert_drawn_from(choices, distributions):
    """Each choice was possible, and each option, the likeliest included, came as often as due."""
    chances = np.array(distributions)
    steps, chosen = np.arange(len(chances)), np.eye(chances.shape[1])[list(choices)]
    impossible = np.flatnonzero(chances[steps, list(choices)] == 0)
    assert not len(impossible), f"step {impossible[0]}: {chances[impossible[0]]}"
    likeliest = chances.argmax(axis=1)
    chances, chosen = (np.c_[table, table[steps, likeliest]] for table in (chances, chosen))
    spread = np.sqrt(abs(chances * (1 - chances)).sum(axis=0))
    excess = abs((chosen - chances).sum(axis=0))
    assert (excess <= STANDARD_ERRORS * spread + 1).all(), (excess, spread)


def feed(agent, steps):
    for step in steps:
        agent.update(*step)
    return agent
