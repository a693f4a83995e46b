"""What seeds cannot show on a log: the noise of its own rows, and runs that stall.

Every seed replays the same rows, so more seeds do not average their luck away.
"""

from dataclasses import asdict, fields

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from ..kernels.array_types import Floats
from ..settings.measures import REWARD, ROWS_USED
from ..settings.problems import LogFacts
from ..storage.schema import Schema
from .intervals import ALPHA

_STALLED_SHARE = 0.75  # of the rows that are due
_FALSE_STALL = 1e-7  # the chance that a sound run gets so few
_Z = -special.ndtri(ALPHA / 2)


def stalled(runs: pd.DataFrame, schema: Schema) -> "pd.Series[bool]":
    """Runs that used far fewer rows than are due. On a sound log, all agents use as many."""
    if ROWS_USED.name not in runs:
        return pd.Series(False, runs.index)
    used, logs = runs[ROWS_USED.name].astype(float), _facts(runs["environment"], schema)
    # Where the share was not stored, the setting that used the most rows stands for it.
    typical = used.groupby([runs["environment"], runs["agent"]]).transform("mean")
    most = typical.groupby(runs["environment"]).transform("max")
    share = logs["share"].fillna(most / logs["length"])
    is_unlikely = special.betainc(logs["length"] - used, used + 1, 1 - share) < _FALSE_STALL
    return (used < _STALLED_SHARE * share * logs["length"]) & is_unlikely


def of_settings(runs: pd.DataFrame, schema: Schema, values: pd.DataFrame) -> pd.DataFrame:
    """The facts of each setting's log, by environment and agent; empty if none has one.

    ``rate`` is the share of steps that its runs used, and null off a log. ``steps`` are those that
    ``values`` are the mean reward of, and null for any other measure, whose noise is unknown.
    """
    if ROWS_USED.name not in runs:
        return pd.DataFrame()
    settings = [runs["environment"], runs["agent"]]
    table = _facts(runs["environment"], schema)
    length = table["length"]
    table = table.assign(rate=runs[ROWS_USED.name] / length, steps=np.nan)
    for column, steps in zip(REWARD.columns, (length, np.ceil(length / 10)), strict=True):
        if column.name in runs:
            # A Series keeps its name through arithmetic, so the name is not enough.
            is_same = values["value"].isna() | (values["value"] == runs[column.name])
            is_column = is_same & (values["measure"] == column.name)
            table["steps"] = table["steps"].mask(
                is_column.groupby(settings).transform("all"), steps
            )
    return table.groupby(settings).mean()


def widened(table: pd.DataFrame, logs: pd.DataFrame) -> pd.DataFrame:
    """``table`` with the rows' noise in ``low`` and ``high``, from the same rows of ``logs``."""
    if logs.empty:
        return table
    on_log = logs["rate"].notna()
    share, trials = _as_share(table["mean"], table["count"], logs)
    # Wilson's interval, which stays open when no click was seen.
    centre = (share + _Z**2 / (2 * trials)) / (1 + _Z**2 / trials)
    half = _Z * np.sqrt(share * (1 - share) * trials + _Z**2 / 4) / (trials + _Z**2)
    mean, width = table["mean"], logs["most"] - logs["least"]
    low = mean - np.hypot(mean - table["low"], width * (share - centre + half))
    high = mean + np.hypot(table["high"] - mean, width * (centre + half - share))
    return table.assign(
        low=table["low"].mask(on_log, np.maximum(low, logs["least"])),
        high=table["high"].mask(on_log, np.minimum(high, logs["most"])),
    )


def row_variance(settings: pd.DataFrame, logs: pd.DataFrame) -> "pd.Series[float]":
    """Of each setting's mean from one log to another: 0 off a log, and null if unknown."""
    if logs.empty:
        return pd.Series(0.0, settings.index)
    share, trials = _as_share(settings["mean"], settings["count"], logs)
    # Agresti and Caffo's two more trials keep it above 0 when no click was seen.
    share = (share * trials + 1) / (trials + 2)
    variance = (logs["most"] - logs["least"]) ** 2 * share * (1 - share) / trials
    return pd.Series(np.where(logs["rate"].notna(), variance, 0), settings.index)


def _as_share(mean: ArrayLike, seeds: ArrayLike, logs: pd.DataFrame) -> tuple[Floats, Floats]:
    """A mean reward as a share of the rewards' range, and the coin tosses that it is worth."""
    # Seeds in the given order meet the same rows at each step; otherwise they draw on them all.
    pool = logs["steps"].where(logs["is_ordered"] == 1, logs["rows"])
    rows = logs["rate"] * np.minimum(logs["steps"] * np.asarray(seeds), pool)
    width = (logs["most"] - logs["least"]).replace(0, np.nan)
    share = (np.asarray(mean) - logs["least"]) / width
    return share.clip(0, 1).to_numpy(), (rows.clip(lower=1) / logs["dispersion"]).to_numpy()


def _facts(environments: "pd.Series[str]", schema: Schema) -> pd.DataFrame:
    """Each run's horizon and `LogFacts`, as numbers; the facts are null where none are stored."""
    known = {
        name: {"length": environment.length} | (asdict(environment.log) if environment.log else {})
        for name, environment in schema.environments.items()
    }
    columns = ["length", *(field.name for field in fields(LogFacts))]
    table = pd.DataFrame(list(known.values()), pd.Index(list(known)), columns).astype(float)
    return table.reindex(environments.to_numpy()).set_axis(environments.index)
