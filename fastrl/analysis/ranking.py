"""The order of the settings in each environment. A run that gave no result counts as the worst."""

import numpy as np
import pandas as pd

from ..kernels.array_types import Floats
from ..settings.measures import GREEDY_LENGTH, ROWS_USED
from ..storage.schema import Schema
from . import measures
from .measures import SETTING, Measured

_EQUAL_BITS = 44  # means that agree in so many differ only by the order of their sums


def scored(runs: pd.DataFrame, schema: Schema, found: Measured) -> pd.DataFrame:
    """The measured values, and what each run without one counts as.

    ``ordered`` is infinite where a run failed or never arrived. ``lost`` marks the worst results,
    which also include any other gap in a measure that the setting has.
    """
    values = found.values
    gain = found.gains(values["measure"])
    missing = values["value"].isna() & ~values["failed"] & ~values["void"]
    endless = [name for name, measure in found.measures.items() if measure.null == "never"]
    never = missing & values["measure"].isin(endless)
    if GREEDY_LENGTH.name in endless and GREEDY_LENGTH.name in runs:
        never &= measures.greedy_was_tried(runs, schema)
    gap = missing & ~never
    if gap.any():
        gap &= values.groupby(SETTING)["value"].transform("count") > 0
        if ROWS_USED.name in runs:  # On a log, chance alone can leave a span without a row.
            gap &= runs[ROWS_USED.name].isna()
    ordered = values["value"].mask(never, np.inf).mask(values["failed"], worst(gain))
    lost = values["failed"] | gap | never & (gain <= 0)
    return values.assign(missing=missing, never=never, lost=lost, ordered=ordered, gain=gain)


def worst(gain: Floats) -> Floats:
    """The infinity that is worse than any value; NaN where neither is known to be."""
    return np.select([gain < 0, gain > 0], [np.inf, -np.inf], np.nan)


def ranked(values: pd.DataFrame) -> pd.DataFrame:
    """A row of statistics for each setting of `scored` values, with its rank."""
    table = values.groupby(SETTING).agg(
        measure=("measure", "first"),
        gain=("gain", "first"),
        runs=("value", "size"),
        count=("value", "count"),
        mean=("value", "mean"),
        median=("ordered", "median"),
        sd=("value", "std"),
        skew=("value", "skew"),
        min=("value", "min"),
        max=("value", "max"),
        missing=("missing", "sum"),
        never=("never", "mean"),
        lost=("lost", "mean"),
        failed=("failed", "sum"),
        void=("void", "any"),
    )
    table["median"] = table["median"].replace([np.inf, -np.inf], np.nan)
    fraction, exponent = np.frexp(-table["gain"] * table["mean"])
    cost = np.ldexp(np.round(fraction * 2.0**_EQUAL_BITS), exponent - _EQUAL_BITS)
    # A setting that ends well once, and otherwise fails, must not beat one that always ends.
    keys = table[["lost"]].assign(endless=-table["never"] * (table["gain"] > 0), cost=cost)
    order = keys.groupby(list(keys), dropna=False).ngroup()
    has_result = (table["count"] > 0) | (table["lost"] > 0) | (table["never"] > 0)
    is_contest = (table["count"] > 0).groupby("environment").transform("any")
    order = order.where(has_result & is_contest & ~table["void"] & (table["gain"] != 0))
    rank = order.groupby("environment").rank(method="min")
    return table.assign(rank=rank if rank.isna().any() else rank.astype(int))
