"""Simulated tunings in which every setting is truly alike, so that any winner was only lucky."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import special

import fastrl
from fastrl.analysis import statistics
from fastrl.storage.store import Memory
from tests.helpers import bandits

TRUTH = 10


@pytest.fixture(autouse=True)
def regret_is_noise(monkeypatch):
    """It is a function of the run's id, so a seed that was used again would repeat its luck."""
    add = Memory.add

    def adding(memory, finished):
        bits = finished.runs.astype(np.uint64)
        for _ in range(3):
            bits = (bits ^ bits >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
        regret = TRUTH + special.ndtri((bits >> np.uint64(11)) / 2**53)
        add(memory, replace(finished, totals=finished.totals | {"regret": regret}))

    monkeypatch.setattr(Memory, "add", adding)


def tunings(count, agents, settings, budget):
    """Each environment is an independent tuning."""
    worlds = {"kind": "bernoulli", "means": [[0.5, n / 1000] for n in range(count)]}
    block = {"kind": "epsilon-greedy", "epsilon": np.linspace(0, 1, settings)}
    blocks = [block | {"name": f"agent {n}", "retention": 1 - n / 100} for n in range(agents)]
    return fastrl.tune(bandits(*blocks, environment=worlds, steps=1), budget=budget, confirm=10)


def covers(table):
    return ((table["low"] <= TRUTH) & (table["high"] >= TRUTH)).mean()


def test_the_confirmation_covers_the_truth_where_the_search_flatters():
    results = tunings(40, agents=10, settings=9, budget=40)
    confirmed = results.summary()
    assert covers(confirmed) == pytest.approx(0.955, abs=0.03)
    assert confirmed["mean"].mean() == pytest.approx(TRUTH, abs=0.05)
    same = ["environment", "epsilon", "retention"]
    searched = results.search.summary().merge(confirmed[same], on=same)
    assert len(searched) == 400 and searched["mean"].mean() < TRUTH - 0.2


def test_twenty_equal_agents_are_seldom_told_apart():
    results = tunings(40, agents=20, settings=2, budget=8)
    claims = [
        statistics.compare(runs.reset_index(drop=True), results.stored.schema)["significant"].any()
        for _, runs in results.runs.groupby("environment")
    ]
    assert sum(claims) <= 4  # of 40, which a true 5% passes 19 times in 20
