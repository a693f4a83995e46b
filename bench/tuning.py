"""How good `fastrl.tune`'s winners are, beside those of Optuna's TPE, and how true its intervals.

Nothing here is timed, so the machine need not be quiet.
"""

import argparse
import logging
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

import fastrl
from fastrl.planning.axes import Range, sobol

from . import page
from .suite.timing import sweep

BUDGET = 1500
TRIALS, SEEDS_PER_TRIAL = 100, 30  # TPE's 3,000 runs
TRUTH_SEEDS = 5000
TOLERANCE = 0.005
PAGE = page.ROOT / "docs" / "tuning.md"


class Problem(NamedTuple):
    sweep: dict[str, Any]
    kind: str
    ranges: dict[str, dict[str, Any]]
    measure: str  # lower is better

    def spec(self, values: dict[str, Any]) -> dict[str, Any]:
        return self.sweep | {"record_every": 10**9, "agent": {"kind": self.kind, **values}}

    def mean(self, values: dict[str, float], first_seed: int, seeds: int) -> float:
        spec = self.spec(values) | {"seeds": np.arange(seeds) + first_seed}
        return float(sweep(spec)[self.measure].mean())

    def truth(self, values: dict[str, float], attempt: int) -> float:
        """On seeds that no search has seen."""
        return self.mean(values, 10**15 + attempt * TRUTH_SEEDS, TRUTH_SEEDS)


def span(low: float, high: float, log: bool = False) -> dict[str, Any]:
    return {"low": low, "high": high, "log": log}


MAZE = {"kind": "maze", "map": "dyna", "max_steps": 1000}
PROBLEMS = {
    "ε-greedy, 10 arms": Problem(
        {"steps": 2000, "environment": {"kind": "bernoulli", "arms": 10}},
        "epsilon-greedy",
        {"epsilon": span(0.001, 0.5, log=True)},
        "regret",
    ),
    "SRS, 4 arms that change": Problem(
        {
            "steps": 3000,
            "environment": {
                "kind": "bernoulli",
                "means": [0.2, 0.4, 0.6, 0.8],
                "shuffle_every": 1000,
            },
        },
        "srs",
        {"aleph": span(0.4, 1), "retention": span(0.9, 1)},
        "regret",
    ),
    "LinUCB, 8 features": Problem(
        {"steps": 1000, "environment": {"kind": "linear", "arms": 4, "features": 8}},
        "lin-ucb",
        {"alpha": span(0.01, 10, log=True), "ridge": span(0.01, 100, log=True)},
        "regret",
    ),
    "Profit Sharing, Dyna maze": Problem(
        {"episodes": 100, "environment": MAZE},
        "profit-sharing",
        {"ratio": span(0.1, 1), "initial_weight": span(1e-6, 1, log=True)},
        "mean_length",
    ),
    "Q-learning, Dyna maze": Problem(
        {"episodes": 50, "environment": MAZE},
        "q-learning",
        {
            "learning_rate": span(0.01, 1, log=True),
            "epsilon": span(0.001, 0.5, log=True),
            "discount": span(0.5, 1),
        },
        "mean_length",
    ),
    "RS, 4 normal arms": Problem(
        {"steps": 1500, "environment": {"kind": "gaussian", "means": [0, 0.3, 0.6, 1]}},
        "rs",
        {"aleph": span(0, 1.5), "retention": span(0.99, 1)},
        "regret",
    ),
    "LinRS, 6 features": Problem(
        {"steps": 600, "environment": {"kind": "linear", "arms": 3, "features": 6}},
        "lin-rs",
        {"aleph": span(0.2, 1), "ridge": span(0.01, 100, log=True)},
        "regret",
    ),
    "Monte Carlo, blocking maze": Problem(
        {"episodes": 30, "environment": {"kind": "maze", "map": "blocking", "max_steps": 400}},
        "monte-carlo",
        {
            "learning_rate": span(0.01, 1, log=True),
            "epsilon": span(0.01, 0.6, log=True),
            "discount": span(0.5, 1),
        },
        "mean_length",
    ),
}


def ours(problem: Problem, attempt: int) -> float:
    """The true value of the winner."""
    spec = problem.spec(problem.ranges)
    results = fastrl.tune(spec, None, 1, BUDGET, 2, problem.measure, attempt=attempt)
    return problem.truth(results.winners.iloc[0][list(problem.ranges)].to_dict(), attempt)


def tpe(problem: Problem, attempt: int) -> float:
    """The same for TPE with Optuna's defaults. Its trials share their seeds too."""
    import optuna

    def objective(trial: optuna.Trial) -> float:
        values = {key: trial.suggest_float(key, **ends) for key, ends in problem.ranges.items()}
        return problem.mean(values, attempt * SEEDS_PER_TRIAL, SEEDS_PER_TRIAL)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=attempt))
    study.optimize(objective, n_trials=TRIALS)
    return problem.truth(study.best_params, attempt)


def winners(tries: int = 20) -> Iterator[str]:
    theirs = f"TPE, {TRIALS * SEEDS_PER_TRIAL:,} runs"
    gap = "Ours over TPE's (95% interval)"
    yield page.heading("Problem", "Tuned", f"Ours, {BUDGET:,} runs", theirs, gap, "Target")
    for name, problem in PROBLEMS.items():
        own, peer = (np.array([way(problem, n) for n in range(tries)]) for way in (ours, tpe))
        gaps = (own - peer) / peer.mean()
        low, high = stats.ttest_1samp(gaps, 0).confidence_interval()
        yield page.row(
            f"{name}: `{problem.measure}`",
            ", ".join(f"`{key}`" for key in problem.ranges),
            f"{own.mean():.2f}",
            f"{peer.mean():.2f}",
            f"{gaps.mean():+.1%} ({low:+.1%} to {high:+.1%})",
            page.verdict(f"{TOLERANCE:+.1%}", gaps.mean() <= TOLERANCE),
        )


def intervals(tries: int = 400) -> Iterator[str]:
    """Many small tunings, with the usual 100 seeds of confirmation."""
    yield page.heading("Share of tunings in which", "Measured", "Tunings")
    for name in "ε-greedy, 10 arms", "Profit Sharing, Dyna maze":
        found = np.array(list(_coverage(PROBLEMS[name], tries)))
        for column, whose in enumerate(("confirmation", "search")):
            text = f"The {whose}'s interval covers the winner's true value: {name}"
            yield page.row(text, f"{found[:, column].mean():.1%}", tries)
    claims = [_claims_a_difference(attempt) for attempt in range(tries)]
    text = "`compare()` claims a difference among 20 agents that are truly alike"
    yield page.row(text, f"{np.mean(claims):.1%}", tries)


def _coverage(problem: Problem, tries: int) -> Iterator[list[bool]]:
    truths: dict[tuple[float, ...], float] = {}
    keys = list(problem.ranges)
    # Every attempt races the same nine settings, so that few true values need measuring.
    nine = sobol([Range(False, **problem.ranges[key]) for key in sorted(keys)], 9)
    agents = [dict(zip(sorted(keys), point, strict=True), kind=problem.kind) for point in nine]
    spec = problem.spec({}) | {"agent": agents}
    for attempt in range(tries):
        results = fastrl.tune(spec, None, 1, 60, 100, problem.measure, attempt=attempt)
        winner = tuple(results.winners.iloc[0][keys])
        if winner not in truths:
            truths[winner] = problem.mean(dict(zip(keys, winner, strict=True)), 10**15, 20_000)
        search = results.search.summary().set_index(keys[0]).loc[winner[0]]
        rows = results.summary().iloc[0], search
        yield [row["low"] <= truths[winner] <= row["high"] for row in rows]


class Alike(fastrl.agents.EpsilonGreedy):
    """Equal settings give equal runs. These differ in the draws that they waste, and no more."""

    wasted: int = 0

    def select(self, x):
        for _ in range(self.wasted):
            self.rng.uniform()
        return super().select(x)


def _claims_a_difference(attempt: int) -> bool:
    agents = [
        {"kind": Alike, "name": f"agent {n}", "wasted": [2 * n, 2 * n + 1]} for n in range(20)
    ]
    spec = {"steps": 100, "environment": {"kind": "bernoulli", "arms": 4}, "agent": agents}
    results = fastrl.tune(spec | {"record_every": 100}, None, 1, 20, attempt=attempt)
    return bool(results.compare()["significant"].any())


def main() -> None:
    sections = {"winners": winners, "intervals": intervals}
    parser = argparse.ArgumentParser(prog="python -m bench.tuning", description=__doc__)
    parser.add_argument("section", choices=sections)
    parser.add_argument("--tries", type=int, help="by default 20 for winners and 400 for intervals")
    parser.add_argument("--write", action="store_true", help="replace the table in docs/tuning.md")
    options = parser.parse_args()
    logging.getLogger("fastrl").setLevel(logging.ERROR)  # Winners at an edge are no news here.
    lines = []
    for line in sections[options.section](*filter(None, [options.tries])):
        print(line, flush=True)
        lines.append(line)
    if options.write:
        page.write(options.section, lines, PAGE)


if __name__ == "__main__":
    main()
