"""One row per setting and environment: its summary, and its difference from a baseline."""

import numpy as np
import pandas as pd

from ..errors import InputError, suggestion
from . import intervals, measures, shape
from .measures import SETTING, Measure


def summarise(runs: pd.DataFrame, measure: Measure = None) -> pd.DataFrame:
    values = _scored(runs, measure)
    table = _ranked(values)
    moments = (table[name] for name in ("mean", "sd", "skew", "count"))
    table = table.assign(**intervals.of_mean(*moments))
    shown = ["mean", "low", "high", "median", "sd", "min", "max", "missing", "failed"]
    table = table[["measure", "rank", "runs", *shown]]
    counted = {}
    if "truncated_episodes" in runs:
        counted["truncated"] = (runs["truncated_episodes"] > 0).fillna(False)
    if "greedy_length" in runs:
        counted["never_arrived"] = _scored(runs, "greedy_length")["never"]
    if counted:
        table = table.join(runs[SETTING].assign(**counted).groupby(SETTING).sum().astype(int))
    if "rows_used" in runs:
        table = table.join(runs.groupby(SETTING)["rows_used"].min().fillna(0).astype(int))
    return table.reset_index()


def summary(runs: pd.DataFrame, measure: Measure = None) -> pd.DataFrame:
    """`summarise`, followed by the parameters that vary."""
    return shape.with_parameters(summarise(runs, measure), runs)


def compare(
    runs: pd.DataFrame, measure: Measure = None, baseline: str | None = None
) -> pd.DataFrame:
    """Paired differences, with Bonferroni's correction over all the sweep's environments."""
    values = _scored(runs, measure)
    settings = _ranked(values).reset_index()
    sizes = settings.groupby("environment").size()
    if baseline is None:
        baselines = _best(settings)
        # The data chose the baseline, so any pair could have been the one tested.
        comparisons = int((sizes * (sizes - 1) // 2).sum())
    else:
        baselines = settings[settings["agent"] == baseline]
        if baselines.empty:
            hint = suggestion(baseline, settings["agent"].unique())
            raise InputError(f"baseline: there is no setting {baseline!r}; {hint}")
        comparisons = int((sizes - 1).sum())

    names = baselines[SETTING].rename(columns={"agent": "baseline"})
    table = settings[[*SETTING, "measure"]].merge(names, on="environment")
    table = table[table["agent"] != table["baseline"]].set_index(SETTING)
    table = table.join(_differences(values, baselines[SETTING]))
    counts = ["pairs", "missing", "above", "below"]
    table[counts] = table[counts].fillna(0).astype(int)
    return _tested(table, comparisons).reset_index()


def _scored(runs: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    """Add ``ordered``: the value, or infinity for a run that never arrived."""
    values = measures.measured(runs, measure)
    missing = values["value"].isna() & ~values["failed"]
    endless = [name for name in values["measure"].cat.categories if measures.null_means_never(name)]
    never = missing & values["measure"].isin(endless)
    if "greedy_length" in endless and "greedy_length" in runs:
        never &= measures.greedy_was_tried(runs)
    return values.assign(missing=missing, never=never, ordered=values["value"].mask(never, np.inf))


def _ranked(values: pd.DataFrame) -> pd.DataFrame:
    table = values.groupby(SETTING).agg(
        measure=("measure", "first"),
        runs=("value", "size"),
        count=("value", "count"),
        mean=("value", "mean"),
        median=("ordered", "median"),
        sd=("value", "std"),
        skew=("value", "skew"),
        min=("value", "min"),
        max=("value", "max"),
        missing=("missing", "sum"),
        never=("never", "sum"),
        failed=("failed", "sum"),
    )
    table["median"] = table["median"].replace(np.inf, np.nan)
    cost = np.where(_direction(table["measure"]) < 0, table["mean"], -table["mean"])
    # A setting that arrives once, by a short way, must not beat one that always arrives.
    never_share = table["never"] / (table["runs"] - table["failed"])
    order = np.lexsort((cost, never_share, table["count"] == 0))
    ranks = table.iloc[order].groupby("environment").cumcount() + 1
    return table.assign(rank=ranks)


def _direction(names: "pd.Series[str]") -> np.ndarray:
    """-1 where lower is better, 1 where higher is, and 0 where we cannot know."""
    signs = {True: -1, False: 1, None: 0}
    return np.array([signs[measures.lower_is_better(name)] for name in names.cat.categories])[
        names.cat.codes
    ]


def _best(settings: pd.DataFrame) -> pd.DataFrame:
    """Each environment's best setting, passing over those with too few runs to be tested."""
    order = np.lexsort((settings["rank"], settings["count"] < 2))
    return settings.iloc[order].drop_duplicates("environment")


def _differences(values: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    known = values.loc[values["ordered"].notna(), [*SETTING, "seed", "ordered"]]
    reference = known.merge(baselines, on=SETTING).drop(columns="agent")
    pairs = known.merge(reference, on=["environment", "seed"], suffixes=("", "_baseline"))
    own, other = pairs["ordered"], pairs["ordered_baseline"]
    finite = np.isfinite(own) & np.isfinite(other)
    pairs = pairs.assign(
        difference=own.where(finite) - other, above=own > other, below=own < other, missing=~finite
    )
    return pairs.groupby(SETTING).agg(
        pairs=("difference", "count"),
        missing=("missing", "sum"),
        difference=("difference", "mean"),
        sd=("difference", "std"),
        above=("above", "sum"),
        below=("below", "sum"),
    )


def _tested(table: pd.DataFrame, comparisons: int) -> pd.DataFrame:
    difference, sd, pairs = table["difference"], table["sd"], table["pairs"]
    above, below = table["above"].to_numpy(), table["below"].to_numpy()
    # t has no answer when a run never arrives, or when every seed gives the same difference.
    constant = sd <= 1e-12 * difference.abs()
    by_sign = constant | (table["missing"] > 0)
    p = np.where(
        by_sign, intervals.sign_test(above, below), intervals.t_test(difference, sd, pairs)
    )
    p = np.minimum(p * comparisons, 1)
    significant = p < intervals.ALPHA
    half = intervals.half_width(sd, pairs, comparisons)
    half[constant & (difference != 0) & ~significant] = np.nan

    sign = np.where(by_sign, np.sign(above - below), np.sign(difference))
    gain = sign * _direction(table["measure"])
    verdict = np.select([~significant, gain > 0, gain < 0, sign > 0], [0, 1, 2, 3], default=4)
    verdicts = pd.Index(["unclear", "better", "worse", "higher", "lower"])
    return table[["baseline", "measure", "pairs", "missing", "difference"]].assign(
        low=difference - half,
        high=difference + half,
        p=p,
        significant=significant,
        verdict=pd.Categorical.from_codes(verdict, verdicts),
    )
