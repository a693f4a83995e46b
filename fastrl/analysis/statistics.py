"""One row per setting and environment: its summary, and its difference from a baseline."""

import numpy as np
import pandas as pd

from ..settings.measures import GREEDY_LENGTH, ROWS_USED, TRUNCATED, Direction
from ..storage.schema import Schema
from . import intervals, logs, measures, ranking, shape
from .measures import SETTING, Measured, MeasureLike


def summarise(runs: pd.DataFrame, schema: Schema, found: Measured) -> pd.DataFrame:
    table = ranking.ranked(ranking.scored(runs, schema, found))
    moments = (table[name] for name in ("mean", "sd", "skew", "count"))
    table = table.assign(**intervals.of_mean(*moments))
    table = logs.widened(table, logs.of_settings(runs, schema, found.values))
    environments = table.index.get_level_values("environment").to_series()
    for name, measure in found.measures.items():
        bounds = measures.bounds(schema, measure, environments)
        table = intervals.within(table, np.where(table[["measure"]] == name, bounds, np.nan))
    shown = ["mean", "low", "high", "median", "sd", "min", "max", "missing", "failed"]
    table = table[["measure", "rank", "runs", *shown]]
    counted = {}
    if TRUNCATED.name in runs:
        counted["truncated"] = (runs[TRUNCATED.name] > 0).fillna(False)
    if GREEDY_LENGTH.name in runs:
        greedy = measures.measured(runs, schema, GREEDY_LENGTH.name)
        never = ranking.scored(runs, schema, greedy)["never"]
        counted |= {"greedy_never_arrived": never, "never_arrived": never}  # its name in 0.1
    if counted:
        table = table.join(runs[SETTING].assign(**counted).groupby(SETTING).sum().astype(int))
    if ROWS_USED.name in runs:
        table = table.join(runs.groupby(SETTING)[ROWS_USED.name].min().fillna(0).astype(int))
        table = table.join(found.values.groupby(SETTING)["stalled"].sum())
    table = table.reset_index()
    table.insert(len(SETTING), "block", shape.blocks(table, schema))
    return table


def summary(
    runs: pd.DataFrame, schema: Schema, measure: MeasureLike = None, better: Direction | None = None
) -> pd.DataFrame:
    """`summarise`, followed by the parameters that vary."""
    table = summarise(runs, schema, measures.measured(runs, schema, measure, better))
    return shape.with_parameters(table, runs, shape.varying_parameters(runs, schema))


def compare(
    runs: pd.DataFrame,
    schema: Schema,
    measure: MeasureLike = None,
    baseline: str | None = None,
    better: Direction | None = None,
) -> pd.DataFrame:
    return differences(runs, schema, measures.measured(runs, schema, measure, better), baseline)


def differences(
    runs: pd.DataFrame, schema: Schema, found: Measured, baseline: str | None = None
) -> pd.DataFrame:
    """Paired by seed, with Bonferroni's correction over all the sweep's environments."""
    values = ranking.scored(runs, schema, found)
    settings = ranking.ranked(values)
    noise = logs.row_variance(settings, logs.of_settings(runs, schema, values))
    settings = settings.assign(row_variance=noise).reset_index()
    sizes = settings.groupby("environment").size()
    if baseline is None:
        baselines = _best(settings)
        # The data chose the baseline, so any pair could have been the one tested.
        comparisons = int((sizes * (sizes - 1) // 2).sum())
    else:
        baselines = settings[shape.is_baseline(settings, schema, baseline)]
        comparisons = int((sizes - 1).sum())

    names = baselines[[*SETTING, "row_variance"]].rename(
        columns={"agent": "baseline", "row_variance": "baseline_variance"}
    )
    table = settings[[*SETTING, "measure", "gain", "row_variance"]].merge(names, on="environment")
    table = table[table["agent"] != table["baseline"]].set_index(SETTING)
    table = table.join(_paired(values, baselines[SETTING]))
    counts = ["pairs", "missing", "above", "below", "more_lost"]
    table[counts] = table[counts].fillna(0).astype(int)
    return _tested(table, comparisons).reset_index()


def _best(settings: pd.DataFrame) -> pd.DataFrame:
    """Each environment's best setting, or its first if there are no ranks.

    One with too few runs to be tested is passed over.
    """
    order = np.lexsort((settings["rank"], settings["count"] < 2))
    return settings.iloc[order].drop_duplicates("environment")


def _paired(values: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    is_gap = values["lost"] & values["ordered"].isna()
    ordered = values["ordered"].mask(is_gap, ranking.worst(values["gain"].to_numpy()))
    known = values[[*SETTING, "seed", "lost"]].assign(ordered=ordered, is_gap=is_gap)
    known = known[ordered.notna() | values["lost"]]
    reference = known.merge(baselines, on=SETTING).drop(columns="agent")
    pairs = known.merge(reference, on=["environment", "seed"], suffixes=("", "_baseline"))
    pairs = pairs[~(pairs["is_gap"] & pairs["is_gap_baseline"])]  # seeds that a Series leaves out
    own, other = pairs["ordered"], pairs["ordered_baseline"]
    finite = np.isfinite(own) & np.isfinite(other)
    pairs = pairs.assign(
        difference=own.where(finite) - other,
        above=own > other,
        below=own < other,
        missing=~finite,
        more_lost=pairs["lost"].astype(int) - pairs["lost_baseline"],
    )
    return pairs.groupby(SETTING).agg(
        pairs=("difference", "count"),
        missing=("missing", "sum"),
        difference=("difference", "mean"),
        sd=("difference", "std"),
        above=("above", "sum"),
        below=("below", "sum"),
        more_lost=("more_lost", "sum"),
    )


def _tested(table: pd.DataFrame, comparisons: int) -> pd.DataFrame:
    difference, sd, pairs = table["difference"], table["sd"], table["pairs"]
    above, below = table["above"].to_numpy(), table["below"].to_numpy()
    # Rows that both settings used only bring them closer, so the sum errs on the wide side.
    shared = table["row_variance"] + table["baseline_variance"]
    # t has no answer when a run has no result, or when every seed gives the same difference.
    constant = (sd <= 1e-12 * difference.abs()) & (shared == 0)
    by_sign = constant | (table["missing"] > 0) & (shared == 0)
    spread, count = intervals.with_shared_variance(sd, pairs, shared)
    p = np.where(
        by_sign, intervals.sign_test(above, below), intervals.t_test(difference, spread, count)
    )
    sign = np.where(by_sign, np.sign(above - below), np.sign(difference))
    gain = sign * table["gain"]
    # Winning on most seeds settles nothing for the side that more often has no result.
    p = np.where(gain * table["more_lost"] > 0, np.nan, np.minimum(p * comparisons, 1))
    significant = p < intervals.ALPHA
    half = intervals.half_width(spread, count, comparisons)
    half[constant & (difference != 0) & ~significant] = np.nan

    verdict = np.select([~significant, gain > 0, gain < 0, sign > 0], [0, 1, 2, 3], default=4)
    verdicts = pd.Index(["unclear", "better", "worse", "higher", "lower"])
    return table[["baseline", "measure", "pairs", "missing", "difference"]].assign(
        low=difference - half,
        high=difference + half,
        p=p,
        significant=significant,
        verdict=pd.Categorical.from_codes(verdict, verdicts),
    )
