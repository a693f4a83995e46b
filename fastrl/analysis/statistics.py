"""One row per setting and environment: its summary, and its difference from a baseline."""

import numpy as np
import pandas as pd

from ..errors import InputError, suggestion
from ..settings.measures import GREEDY_LENGTH, ROWS_USED, TRUNCATED, Measure
from ..storage.schema import Schema
from . import intervals, logs, measures, shape
from .measures import SETTING, Measured, MeasureLike


def summarise(runs: pd.DataFrame, schema: Schema, found: Measured) -> pd.DataFrame:
    table = _ranked(_scored(runs, schema, found), found.measures)
    moments = (table[name] for name in ("mean", "sd", "skew", "count"))
    table = table.assign(**intervals.of_mean(*moments))
    table = logs.widened(table, logs.of_settings(runs, schema, found.values))
    shown = ["mean", "low", "high", "median", "sd", "min", "max", "missing", "failed"]
    table = table[["measure", "rank", "runs", *shown]]
    counted = {}
    if TRUNCATED.name in runs:
        counted["truncated"] = (runs[TRUNCATED.name] > 0).fillna(False)
    if GREEDY_LENGTH.name in runs:
        greedy = measures.measured(runs, schema, GREEDY_LENGTH.name)
        counted["never_arrived"] = _scored(runs, schema, greedy)["never"]
    if counted:
        table = table.join(runs[SETTING].assign(**counted).groupby(SETTING).sum().astype(int))
    if ROWS_USED.name in runs:
        table = table.join(runs.groupby(SETTING)[ROWS_USED.name].min().fillna(0).astype(int))
        table = table.join(found.values.groupby(SETTING)["stalled"].sum())
    return table.reset_index()


def summary(runs: pd.DataFrame, schema: Schema, measure: MeasureLike = None) -> pd.DataFrame:
    """`summarise`, followed by the parameters that vary."""
    table = summarise(runs, schema, measures.measured(runs, schema, measure))
    return shape.with_parameters(table, runs, shape.varying_parameters(runs, schema))


def compare(
    runs: pd.DataFrame, schema: Schema, measure: MeasureLike = None, baseline: str | None = None
) -> pd.DataFrame:
    """Paired differences, with Bonferroni's correction over all the sweep's environments."""
    found = measures.measured(runs, schema, measure)
    values = _scored(runs, schema, found)
    settings = _ranked(values, found.measures)
    noise = logs.row_variance(settings, logs.of_settings(runs, schema, values))
    settings = settings.assign(row_variance=noise).reset_index()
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

    names = baselines[[*SETTING, "row_variance"]].rename(
        columns={"agent": "baseline", "row_variance": "baseline_variance"}
    )
    table = settings[[*SETTING, "measure", "row_variance"]].merge(names, on="environment")
    table = table[table["agent"] != table["baseline"]].set_index(SETTING)
    table = table.join(_differences(values, baselines[SETTING]))
    counts = ["pairs", "missing", "above", "below"]
    table[counts] = table[counts].fillna(0).astype(int)
    return _tested(table, comparisons, found.measures).reset_index()


def _scored(runs: pd.DataFrame, schema: Schema, found: Measured) -> pd.DataFrame:
    """Add ``ordered``: the value, or infinity for a run that never arrived."""
    values = found.values
    missing = values["value"].isna() & ~values["failed"] & ~values["void"]
    endless = [name for name, measure in found.measures.items() if measure.null == "never"]
    never = missing & values["measure"].isin(endless)
    if GREEDY_LENGTH.name in endless and GREEDY_LENGTH.name in runs:
        never &= measures.greedy_was_tried(runs, schema)
    return values.assign(missing=missing, never=never, ordered=values["value"].mask(never, np.inf))


def _ranked(values: pd.DataFrame, declared: dict[str, Measure]) -> pd.DataFrame:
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
        void=("void", "any"),
    )
    table["median"] = table["median"].replace(np.inf, np.nan)
    cost = np.where(_direction(table["measure"], declared) < 0, table["mean"], -table["mean"])
    # A setting that arrives once, by a short way, must not beat one that always arrives.
    never_share = table["never"] / (table["runs"] - table["failed"])
    order = np.lexsort((cost, never_share, table["count"] == 0, table["void"]))
    ranks = table.iloc[order].groupby("environment").cumcount() + 1
    return table.assign(rank=ranks.reindex(table.index).mask(table["void"]))


def _direction(names: "pd.Series[str]", declared: dict[str, Measure]) -> np.ndarray:
    """-1 where lower is better, 1 where higher is, and 0 where we cannot know."""
    signs = {"lower": -1, "higher": 1, None: 0}
    by_code = np.array([signs[declared[name].better] for name in names.cat.categories])
    return by_code[names.cat.codes]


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


def _tested(table: pd.DataFrame, comparisons: int, declared: dict[str, Measure]) -> pd.DataFrame:
    difference, sd, pairs = table["difference"], table["sd"], table["pairs"]
    above, below = table["above"].to_numpy(), table["below"].to_numpy()
    # Rows that both settings used only bring them closer, so the sum errs on the wide side.
    shared = table["row_variance"] + table["baseline_variance"]
    # t has no answer when a run never arrives, or when every seed gives the same difference.
    constant = (sd <= 1e-12 * difference.abs()) & (shared == 0)
    by_sign = constant | (table["missing"] > 0) & (shared == 0)
    spread, count = intervals.with_shared_variance(sd, pairs, shared)
    p = np.where(
        by_sign, intervals.sign_test(above, below), intervals.t_test(difference, spread, count)
    )
    p = np.minimum(p * comparisons, 1)
    significant = p < intervals.ALPHA
    half = intervals.half_width(spread, count, comparisons)
    half[constant & (difference != 0) & ~significant] = np.nan

    sign = np.where(by_sign, np.sign(above - below), np.sign(difference))
    gain = sign * _direction(table["measure"], declared)
    verdict = np.select([~significant, gain > 0, gain < 0, sign > 0], [0, 1, 2, 3], default=4)
    verdicts = pd.Index(["unclear", "better", "worse", "higher", "lower"])
    return table[["baseline", "measure", "pairs", "missing", "difference"]].assign(
        low=difference - half,
        high=difference + half,
        p=p,
        significant=significant,
        verdict=pd.Categorical.from_codes(verdict, verdicts),
    )
