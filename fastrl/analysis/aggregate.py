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

    values: (
        Floats  # agents x environments x seeds; a run without a result is worse than any with one
    )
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
        """Each agent's scores in one row. Resampled ``values`` have one more axis in front.

        They have their own baseline, whose noise is part of a ratio's. The other scale is a unit.
        """
        values = self.values if values is None else values
        if self.baseline is None:
            costs = self.values.mean(axis=-1, keepdims=True) * (sign := -self.gains[:, None])
            best = costs.min(axis=-3, keepdims=True)
            values, unit = values * sign - best, costs.max(axis=-3, keepdims=True) - best
            # Where all means are equal, there is nothing to tell the agents apart.
            unit = np.where(unit > 1e-12 * np.abs(best), unit, np.inf)
        else:
            unit = values[..., self.agents == self.baseline, :, :].mean(-1, keepdims=True)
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
    settings, scaled = scores.settings, scores.scaled()
    iqm, half = _interquartile_mean(scaled), _half_width(scores)
    least = 0 if baseline and scaled.min() >= 0 else -np.inf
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
            "low": np.maximum(iqm - half, least),
            "high": iqm + half,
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
    results = np.where(np.isnan(results), _penalties(results, gains)[:, None], results)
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
        grids[str(environment)] = np.where(np.isfinite(grid), grid, np.nan)
    seeds = min((grid.shape[1] for grid in grids.values()), default=0)
    grids = {name: g[:, :seeds] for name, g in grids.items() if np.isfinite(g[:, :seeds]).any()}
    if not grids:
        raise InputError("there is no environment with results in which all agents share a seed")
    return grids


def _penalties(results: Floats, gains: Floats) -> Floats:
    """For each environment: its worst result, made worse again by its own size."""
    costs = -gains[:, None] * results
    worst, best = np.nanmax(costs, axis=(0, 2)), np.nanmin(costs, axis=(0, 2))
    margin = np.select([worst != 0, best != 0], [np.abs(worst), -best], 1)
    return np.asarray(-gains * (worst + margin))


def _require_ratios(means: Floats, gains: Floats, environments: pd.Index) -> None:
    if len(set(gains)) > 1:
        raise InputError(
            "lower is better in some of these environments and higher in others, so ratios to a"
            " baseline cannot be pooled; name one measure, or leave the baseline out"
        )
    if (means <= 0).any():
        raise InputError(
            f"the baseline's mean in {environments[int(means.argmin())]} is {means.min():g},"
            " which gives no ratio; choose another baseline, or leave it out"
        )


def _interquartile_mean(scores: Floats) -> Floats:
    cut = scores.shape[-1] // 4
    return np.asarray(np.sort(scores)[..., cut : scores.shape[-1] - cut].mean(axis=-1))


def _half_width(scores: Scores) -> Floats:
    """Student's t times the standard error from a bootstrap that keeps each environment's share.

    A seed is drawn for all agents and environments at once, since they share its luck.
    """
    agents, _, seeds = scores.values.shape
    if seeds < 2 or np.isnan(scores.row_noise).any():
        return np.full(agents, np.nan)
    random = np.random.default_rng(0)
    resamples = int(np.clip(_WORK // scores.values.size, _FEWEST_RESAMPLES, _RESAMPLES))
    # With one seed fewer, a resample's mean varies as much as a new sample's would.
    draws = random.integers(seeds, size=(resamples, seeds - 1))
    found = []
    for drawn in np.array_split(
        draws, min(resamples * scores.values.size // _AT_ONCE + 1, resamples)
    ):
        values = np.moveaxis(scores.values[:, :, drawn], 2, 0)
        if scores.row_noise.any():
            values += (scores.row_noise * random.normal(size=values.shape[:-1]))[..., None]
        found.append(_interquartile_mean(scores.scaled(values)))
    error = np.concatenate(found).std(axis=0)
    return intervals.half_width(error * np.sqrt(seeds), np.full(agents, seeds))


def _outcomes(comparison: pd.DataFrame, scores: Scores) -> dict[str, np.ndarray]:
    """In how many environments each agent clearly won, and clearly lost."""
    is_worse = comparison["verdict"] == "worse"
    winners = comparison.loc[comparison["verdict"] == "better", "agent"]
    if scores.baseline is None:
        is_clear = is_worse.groupby(comparison["environment"]).transform("all")
        winners = comparison[is_clear].drop_duplicates("environment")["baseline"]
    names = {"wins": winners, "losses": comparison.loc[is_worse, "agent"]}
    return {column: found.value_counts(sort=False).to_numpy() for column, found in names.items()}
