import math

import numpy as np
import pandas as pd
import pytest

from fastrl.papers import claims, scorecard, verdicts
from fastrl.papers.verdicts import Claim, Estimate
from tests.analysis import synthetic

LINEAR = ["lin-ucb", "lin-ts", "lin-rs", *["lin-srs"] * 4]
ALEPHS = [np.nan, np.nan, 0.65, 0.55, 0.6, 0.65, 0.7]


@pytest.mark.parametrize(
    ("intervals", "verdict"),
    [
        ([(8.5, 11)], "holds"),
        ([(8.5, 11), (11, 13)], "unclear"),
        ([(8.5, 11), (12.1, 13)], "does not hold"),
        ([(13, math.inf)], "does not hold"),
        ([(9, math.inf)], "unclear"),
        ([(math.nan, math.nan)], "unclear"),
    ],
)
def test_a_verdict_follows_from_the_intervals(intervals, verdict):
    figures = {str(ends): Estimate(10, *ends) for ends in intervals}
    assert Claim("about ten", verdicts.about(10), figures).verdict == verdict


def test_the_interval_of_a_ratio_of_spreads_covers_the_truth():
    draws = np.random.default_rng(0).normal(0, [2, 1], (400, 30, 2))
    found = [verdicts.spread_ratio(pd.DataFrame(pairs)) for pairs in draws]
    assert np.mean([f.low < 2 < f.high for f in found]) == pytest.approx(0.95, abs=0.03)


def judge_linsrs(means, spreads):
    draws = np.random.default_rng(0).normal(means, spreads, (40, 7)).T
    values = {f"a{i}": row for i, row in enumerate(draws)}
    results = synthetic.results(values, {"aleph": ALEPHS, "agent_kind": LINEAR})
    return claims.linsrs(results, results.runs)


def test_the_claims_on_linsrs_can_all_hold_and_can_all_fail(tmp_path, capsys):
    true = judge_linsrs([90, 90, 90, 90, 50, 90, 90], [1, 1, 1, 9, 1, 1, 1])
    false = judge_linsrs([90, 20, 90, 90, 50, 20, 20], [1, 1, 1, 1, 9, 1, 1])
    assert [claim.verdict for claim in true] == ["holds"] * 5
    assert [claim.verdict for claim in false] == ["does not hold"] * 5

    scorecard.print_claims(both := {"true": true, "false": false}, {})
    assert "5 of 10.\nThese do not hold:\n  LinSRS at 0.6 beats" in capsys.readouterr().out
    scorecard.write_claims(both, {}, tmp_path)
    assert (tmp_path / "claims.md").read_text(encoding="utf-8").count("**does not hold**") == 5
    assert pd.read_csv(tmp_path / "claims.csv")["value"][0] == pytest.approx(-40, abs=1)


def test_a_run_that_never_gets_there_leaves_the_slowdown_open():
    # A length falls as the root of t, so 3 x the final length takes 9 x the episodes.
    values = {"slow": [15] * 9 + [16], "fast": [5] * 10, "greedy": [20, 21] * 5}
    results = synthetic.results(
        values,
        {"ratio": [0.25, 0.5, 0.95]},
        episodic=True,
        points=np.arange(1, 901),
        shortest=14,
    )
    _, _, ends_near_20, _, early, late = claims.profit_sharing(results)
    assert (ends_near_20.verdict, early.verdict, late.verdict) == ("holds", "holds", "unclear")
    assert str(*late.figures.values()) == "9.000 or more (at least 9.000)"


def test_the_tuned_comparison_names_its_winner_and_those_too_close_to_call(tmp_path):
    agents = ["lin-ucb", "lin-ts", "lin-rs", "lin-srs"]
    draws = np.random.default_rng(0).normal([50, 50.2, 90, 70], 1, (40, 4)).T
    draws[1] += draws[0].mean() + 0.1 - draws[1].mean()
    results = synthetic.results(dict(zip(agents, draws, strict=True)))
    assert [claim.verdict for claim in claims.linsrs_tuned(results)] == ["does not hold"]
    [line] = claims.standings(results)
    assert "lin-ucb leads, though not clearly over lin-ts. Regret: lin-ucb" in line
    scorecard.write_claims({"tuned": claims.linsrs_tuned(results)}, {"tuned": [line]}, tmp_path)
    assert line in (tmp_path / "claims.md").read_text(encoding="utf-8")
