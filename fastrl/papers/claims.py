"""What the two papers claim, put to the results of their presets."""

import math
from dataclasses import replace
from typing import Any

import pandas as pd

from ..reports import tables
from ..results import Results
from . import verdicts
from .verdicts import NEGATIVE, TOLERANCE, Claim, Estimate, about

_RIVALS = {"lin-ucb": "LinUCB", "lin-ts": "LinTS", "lin-rs": "LinRS"}


def profit_sharing(results: Results) -> list[Claim]:
    """Kitagawa and Tamura's reading of their Figure 4."""
    runs = results.runs
    curves = results.curves.merge(runs[["run", "ratio"]])
    lengths = curves.pivot(index=["t", "seed"], columns="ratio", values="length")
    points = lengths.index.unique("t")
    first, last = points[0], points[-1]

    slower = [0.5, 0.25]
    leads = verdicts.differences(pd.DataFrame(lengths.loc[first]), 0.95, slower)
    behind = (lengths[0.5] >= lengths[0.95]).unstack("seed")
    overtaken = behind.mul(points, axis=0).max() + first  # points are evenly spaced
    optimal = _by_seed(runs, runs["greedy_length"] == runs["shortest"], runs["ratio"])
    final = _by_seed(runs, runs["final_length"], runs["ratio"])
    return [
        Claim(
            "Ratio 0.95 leads at first",
            NEGATIVE,
            {
                f"length at episode {first:,}, 0.95 − {ratio}": lead
                for ratio, lead in zip(slower, leads, strict=True)
            },
        ),
        Claim(
            "0.5 soon overtakes it",
            (-math.inf, last / 100),
            {"episode from which 0.5 stays ahead": verdicts.mean(overtaken)},
        ),
        Claim("0.95 ends near 20 steps", about(20), {"final length": verdicts.mean(final[0.95])}),
        Claim(
            "0.25 and 0.5 find the 14-step path",
            (50, math.inf),
            {f"% of seeds at {r}": verdicts.share(optimal[r]) for r in (0.25, 0.5)},
        ),
        *(
            Claim(
                f"0.25 needs about 10 x the episodes of 0.5, {stage}",
                about(10),
                {f"ratio of episodes to {steps} steps": _slowdown(results, steps, first, last)},
            )
            for stage, steps in (("early on", 25), ("near the optimum", 15))
        ),
    ]


def large_maze(results: Results) -> list[Claim]:
    """Theorem 1 on the maze enlarged 40 times."""
    runs = results.runs
    failures = float(runs["off_policy_violations"].sum())
    return [
        Claim(
            "Under Theorem 1 the greedy policy always arrives",
            (0, 0),
            {"episodes after which it did not": Estimate(failures, failures, failures)},
        ),
        *(
            Claim(
                f"Its path is about 2.5 x the shortest, {when}",
                about(2.5),
                {f"{column} / shortest": verdicts.mean(runs[column] / runs["shortest"])},
            )
            for when, column in (("at the end", "greedy_length"), ("at best", "best_greedy_length"))
        ),
    ]


def linsrs(results: Results, with_optimum: pd.DataFrame) -> list[Claim]:
    """Yoshii et al.'s reading of their Figure 1. ``with_optimum`` has runs at ℵ = 0.7."""
    runs, more = results.runs, with_optimum
    regret = _by_seed(runs, runs["regret"], _names(runs))
    curves = results.curves
    tenth = curves.loc[curves["t"] >= curves["t"].max() / 10, "t"].min()
    at_tenth = runs["run"].map(curves[curves["t"] == tenth].set_index("run")["regret"])
    early = _by_seed(runs, at_tenth, _names(runs))
    rivals, others = list(_RIVALS.values()), ["0.6", "0.65"]
    return [
        _lower("LinSRS at 0.6 beats LinUCB, LinTS and LinRS", "regret", regret, rivals),
        _lower(
            "The best ℵ lies below 0.7",
            "regret",
            _by_seed(more, more["regret"], _names(more)),
            ["0.7"],
        ),
        _lower("0.6 is the best ℵ", "regret", regret, ["0.55", "0.65"]),
        Claim(
            "Only 0.55 has a wide spread",
            (1 + TOLERANCE, math.inf),
            {
                f"SD of regret, 0.55 / {aleph}": verdicts.spread_ratio(
                    regret[["0.55", aleph]], len(others)
                )
                for aleph in others
            },
        ),
        _lower("It learns fast early on", f"regret at step {tenth:,}", early, rivals),
    ]


def linsrs_tuned(results: Results) -> list[Claim]:
    """Their first claim again, with every agent at its best."""
    found = []
    for environment, runs in results.runs.groupby("environment"):
        names = runs["agent"].astype(str).replace(_RIVALS | {"lin-srs": "LinSRS"})
        text = f"Tuned alike, LinSRS beats LinUCB, LinTS and LinRS, with {environment}"
        regret = _by_seed(runs, runs["regret"], names)
        found.append(_lower(text, "regret", regret, list(_RIVALS.values()), own="LinSRS"))
    return found


def standings(results: Results) -> list[str]:
    """Who wins in each environment, and with what settings."""
    lines, comparison = [], results.compare()
    for environment, rows in results.summary().sort_values("rank").groupby("environment"):
        rivals = comparison[comparison["environment"] == environment]
        close = ", ".join(rivals.loc[rivals["verdict"] != "worse", "agent"])
        margin = f"leads, though not clearly over {close}" if close else "clearly wins"
        means = (f"{r['agent']} {tables.number(r['mean'])}" for r in rows.to_dict("records"))
        winner = rows["agent"].iloc[0]
        lines.append(f"With {environment}, {winner} {margin}. Regret: {', '.join(means)}.")
    return lines + results.info.notes


def _lower(
    text: str, what: str, regret: pd.DataFrame, rivals: list[str], own: str = "0.6"
) -> Claim:
    """A claim that LinSRS, by default at 0.6, has less regret than each rival."""
    found = zip(rivals, verdicts.differences(regret, own, rivals), strict=True)
    return Claim(text, NEGATIVE, {f"{what}, {own} − {rival}": gap for rival, gap in found})


def _slowdown(results: Results, steps: int, window: int, horizon: int) -> Estimate:
    """How many times more episodes ratio 0.25 takes than 0.5. A run may never get there."""
    runs = results.runs
    times = _by_seed(runs, results.time_to(steps, window=window).fillna(math.inf), runs["ratio"])
    capped = times.clip(upper=horizon)
    estimate = verdicts.geometric_mean(capped[0.25] / capped[0.5])
    # Counting the horizon in place of a later time leaves that side of the interval open.
    if (times[0.25] > horizon).any():
        estimate = replace(estimate, high=math.inf)
    return replace(estimate, low=0) if (times[0.5] > horizon).any() else estimate


def _names(runs: pd.DataFrame) -> "pd.Series[str]":
    """A rival's name, or for LinSRS its aspiration level."""
    kinds = runs["agent_kind"].astype(str)
    return kinds.replace(_RIVALS).mask(kinds == "lin-srs", runs["aleph"].map("{:g}".format))


def _by_seed(runs: pd.DataFrame, values: "pd.Series[Any]", names: "pd.Series[Any]") -> pd.DataFrame:
    """A row per seed and a column per name."""
    table = pd.DataFrame({"seed": runs["seed"], "name": names, "value": values})
    return table.pivot(index="seed", columns="name", values="value")
