"""One answer over all environments, after Agarwal et al. (2021): scores on a common scale."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..kernels.array_types import Floats
from ..storage.schema import Schema
from . import intervals, logs, ranking, shape, statistics
from .measures import Measured

# As many resamples as the work allows, which is in scores.
_RESAMPLES, _FEWEST_RESAMPLES, _WORK = 2000, 200, 40_000_000
_AT_ONCE = 2**21  # scores


class Scores(NamedTuple):
    """The runs that all agents have, and the scale that makes their environments comparable."""

    values: Floats  # agents x environments x seeds; a run without a result has the worst one
    agents: pd.Index
    environments: pd.Index
    gains: Floats  # each environment's direction
    baseline: str | None
    settings: pd.DataFrame  # `ranked`, for these environments
    row_noise: Floats  # agents x environments: the standard error that a log's rows add

    @property
    def lower_is_better(self) -> bool:
        return self.baseline is None or bool(self.gains[0] < 0)

    @property
    def meaning(self) -> str:
        if self.baseline is None:
            return "0 is each environment's best mean, and 1 its worst"
        return f"1 is the mean of {self.baseline} in each environment"

    def scaled(self, values: Floats | None = None) -> Floats:
        """Each agent's scores in one row. Resampled ``values`` have one more axis in front."""
        values = self.values if values is None else values
        means = values.mean(axis=-1, keepdims=True)
        if self.baseline is None:
            costs = means * (sign := -self.gains[:, None])
            best = costs.min(axis=-3, keepdims=True)
            values, unit = values * sign - best, costs.max(axis=-3, keepdims=True) - best
            # Where all means are equal, there is nothing to tell the agents apart.
            unit = np.where(unit > 1e-12 * np.abs(best), unit, np.inf)
        else:
            unit = means[..., [self.agents.get_loc(self.baseline)], :, :]
            unit = np.maximum(unit, np.finfo(float).eps)  # A resample's mean may be 0.
        scores: Floats = values / unit
        return scores.reshape(*scores.shape[:-2], -1)


class Aggregate(NamedTuple):
    scores: Scores
    table: pd.DataFrame  # a row for each agent, in the sweep's order

    @property
    def best_first(self) -> pd.DataFrame:
        """The rows in order, with that as their ``rank``."""
        ascending = [self.scores.lower_is_better, True]
        table = self.table.sort_values(["iqm", "mean_rank"], ascending=ascending)
        return table.assign(rank=np.arange(1, len(table) + 1))


def aggregate(
    runs: pd.DataFrame, schema: Schema, found: Measured, baseline: str | None = None
) -> Aggregate:
    scores = _scores(runs, schema, found, baseline)
    settings, iqm = scores.settings, _interquartile_mean(scores.scaled())
    low, high = _interval(scores)
    # Equals share the places that they fill, and one without a rank comes last.
    places = settings["rank"].fillna(np.inf).groupby(settings["environment"]).rank()
    comparison = statistics.differences(runs, schema, found, scores.baseline)
    outcomes = _outcomes(comparison[comparison["environment"].isin(scores.environments)], scores)
    by_agent = settings.assign(place=places, block=shape.blocks(settings, schema)).groupby("agent")
    without_result = (settings["runs"] - settings["count"]).groupby(settings["agent"]).sum()
    table = pd.DataFrame(
        {
            "agent": scores.agents,
            "block": by_agent["block"].first().to_numpy(),
            "iqm": iqm,
            "low": np.minimum(low, iqm),
            "high": np.maximum(high, iqm),
            "mean_rank": by_agent["place"].mean().to_numpy(),
            **outcomes,
            "environments": len(scores.environments),
            "no_result": without_result.to_numpy(),
        }
    )
    return Aggregate(scores, table)


def overall(runs: pd.DataFrame, schema: Schema, found: Measured) -> Aggregate | None:
    """What a report leads with, if several agents share several environments."""
    if min(runs["agent"].nunique(), runs["environment"].nunique()) < 2:
        return None
    try:
        pooled = aggregate(runs, schema, found)
    except InputError:
        return None
    return pooled if len(pooled.scores.environments) > 1 else None


def _scores(runs: pd.DataFrame, schema: Schema, found: Measured, baseline: str | None) -> Scores:
    if unknown := [name for name, measure in found.measures.items() if measure.better is None]:
        raise InputError(f"{unknown[0]} has no known direction; give better='lower' or 'higher'")
    values = ranking.scored(runs, schema, found)
    settings = ranking.ranked(values)
    noise = logs.row_variance(settings, logs.of_settings(runs, schema, values)) ** 0.5
    settings = settings.assign(row_noise=noise).reset_index()
    grids = _common_runs(values, settings)
    agents, environments = pd.Index(settings["agent"].cat.categories), pd.Index(list(grids))
    settings = settings[settings["environment"].isin(environments)]
    gains = settings.groupby("environment")["gain"].first().to_numpy()
    results = np.stack(list(grids.values()), axis=1)
    worst = -gains * np.nanmax(-gains[:, None] * results, axis=(0, 2))
    results = np.where(np.isnan(results), worst[:, None], results)
    if baseline is not None:
        baseline = settings.loc[shape.is_baseline(settings, schema, baseline), "agent"].iloc[0]
        _require_ratios(results[agents.get_loc(baseline)].mean(axis=1), gains, environments)
    row_noise = settings["row_noise"].to_numpy().reshape(len(environments), -1).T
    return Scores(results, agents, environments, gains, baseline, settings, row_noise)


def _common_runs(values: pd.DataFrame, settings: pd.DataFrame) -> dict[str, Floats]:
    """Agents x seeds for each environment that all agents met, with as many seeds in each."""
    agents = len(settings["agent"].cat.categories)
    is_shared = values.groupby(["environment", "seed"])["agent"].transform("size") == agents
    grids = {}
    for environment, rows in values[is_shared].groupby("environment"):
        grid = rows.sort_values(["agent", "seed"])["value"].to_numpy().reshape(agents, -1)
        if np.isfinite(grid).any():
            grids[str(environment)] = np.where(np.isfinite(grid), grid, np.nan)
    if not grids:
        raise InputError("there is no environment with results in which all agents share a seed")
    seeds = min(grid.shape[1] for grid in grids.values())
    # Seeds at which some agent has a result go first, so that none is cut down to nothing.
    return {
        name: grid[:, np.argsort(np.isnan(grid).all(axis=0), kind="stable")[:seeds]]
        for name, grid in grids.items()
    }


def _require_ratios(means: Floats, gains: Floats, environments: pd.Index) -> None:
    if len(set(gains)) > 1:
        raise InputError(
            "lower is better in some of these environments and higher in others, so ratios to a"
            " baseline cannot be pooled; name one measure, or leave the baseline out"
        )
    if (means <= 0).any():
        raise InputError(
            f"the baseline's mean in {environments[means.argmin()]} is {means.min():g}, which gives"
            " no ratio; choose another baseline, or leave it out"
        )


def _interquartile_mean(scores: Floats) -> Floats:
    cut = scores.shape[-1] // 4
    return np.asarray(np.sort(scores)[..., cut : scores.shape[-1] - cut].mean(axis=-1))


def _interval(scores: Scores) -> Floats:
    """Draw seeds anew within each environment, the same for all agents, and scale them again."""
    agents, environments, seeds = scores.values.shape
    if seeds < 2 or np.isnan(scores.row_noise).any():
        return np.full((2, agents), np.nan)
    random = np.random.default_rng(0)
    resamples = int(np.clip(_WORK // scores.values.size, _FEWEST_RESAMPLES, _RESAMPLES))
    batches = np.array_split(range(resamples), -(-resamples * scores.values.size // _AT_ONCE))
    found = []
    for count in filter(None, map(len, batches)):
        # With one seed fewer, a resample's mean varies as much as a new sample's would.
        drawn = random.integers(seeds, size=(count, environments, seeds - 1))
        values = np.moveaxis(scores.values[:, np.arange(environments)[:, None], drawn], 1, 0)
        if scores.row_noise.any():
            values += (scores.row_noise * random.normal(size=values.shape[:-1]))[..., None]
        found.append(_interquartile_mean(scores.scaled(values)))
    tail = intervals.bootstrap_tail(environments * (seeds - 1))
    return np.quantile(np.concatenate(found), [tail, 1 - tail], axis=0)


def _outcomes(comparison: pd.DataFrame, scores: Scores) -> dict[str, np.ndarray]:
    """In how many environments each agent clearly won, and clearly lost."""
    is_worse = comparison["verdict"] == "worse"
    winners = comparison.loc[comparison["verdict"] == "better", "agent"]
    if scores.baseline is None:
        is_clear = is_worse.groupby(comparison["environment"]).transform("all")
        winners = comparison[is_clear].drop_duplicates("environment")["baseline"]
    names = {"wins": winners, "losses": comparison.loc[is_worse, "agent"]}
    return {column: found.value_counts(sort=False).to_numpy() for column, found in names.items()}
