"""What a measure's name means: its column, its direction and its label."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..errors import InputError, suggestion

# A column of `runs`, a curve's name, a value for each run, or None for each environment's default.
Measure: TypeAlias = "str | pd.Series[float] | None"

SETTING = ["environment", "agent"]
_PREFIXES = ("final_", "mean_", "area_under_")
_EPISODIC = ("length", "episode_return")
_GAINS = ("reward", "optimal_share", "episode_return")
_COSTS = (
    "regret",
    "length",
    "greedy_length",
    "best_greedy_length",
    "total_steps",
    "truncated_episodes",
    "on_policy_violations",
    "off_policy_violations",
)
_LABELS = {
    "regret": "Cumulative regret",
    "length": "Steps per episode",
    "episode_return": "Return per episode",
    "reward": "Reward per step",
    "optimal_share": "Share of steps on a best arm",
    "greedy_length": "Steps of the greedy policy",
}


def result_columns(runs: pd.DataFrame) -> list[str]:
    """The columns that runs produced. They follow those that describe their settings."""
    columns = list(runs.columns)
    first = columns.index("total_steps") if "total_steps" in columns else len(columns)
    return [name for name in columns[first:] if name != "error"]


def curve_names(runs: pd.DataFrame) -> list[str]:
    columns = result_columns(runs)
    return [curve_of(name) for name in columns if name == "regret" or name.startswith("final_")]


def require_curve(runs: pd.DataFrame, name: str) -> str:
    if name not in (names := curve_names(runs)):
        raise InputError(f"there is no curve {name!r}; {suggestion(name, names)}")
    return name


def curve_of(column: str) -> str:
    """The curve that a column of ``runs`` sums up, or the column itself if there is none."""
    prefix = next((prefix for prefix in _PREFIXES if column.startswith(prefix)), "")
    return column.removeprefix(prefix)


def column_of(runs: pd.DataFrame, name: str) -> str:
    """The column of ``runs`` that a user means by ``name``."""
    columns = result_columns(runs)
    for candidate in name, f"final_{name}" if name in _EPISODIC else f"mean_{name}":
        if candidate in columns:
            return candidate
    raise InputError(f"there is no measure {name!r}; {suggestion(name, columns)}")


def lower_is_better(column: str) -> bool | None:
    """None for a user's own measure, whose direction we cannot know."""
    if column.startswith("time_to_") or curve_of(column) in _COSTS:
        return True
    return False if curve_of(column) in _GAINS else None


def null_means_never(column: str) -> bool:
    """Whether a null is the worst result (it never arrived), as opposed to an unknown one."""
    return column.startswith("time_to_") or curve_of(column) in ("length", "greedy_length")


def greedy_was_tried(runs: pd.DataFrame) -> "pd.Series[bool]":
    """False in a user's own environment, and for their own agent if it shows no greedy policy."""
    from ..registry import built_in
    from ..settings import Agent, Environment

    kinds = runs["agent_kind"]
    with_policy = [*built_in(Agent), *kinds[runs["greedy_length"].notna()].unique()]
    return kinds.isin(with_policy) & runs["env_kind"].isin(built_in(Environment))


def label(name: str) -> str:
    curve = curve_of(name)
    if curve not in _LABELS:
        return name
    if name.startswith("area_under_"):
        return f"Area under {_LABELS[curve].lower()}"
    return _LABELS[curve] + (", last tenth" if name.startswith("final_") else "")


def measured(runs: pd.DataFrame, measure: Measure = None) -> pd.DataFrame:
    """Each run's environment, agent, seed, ``measure`` (a name), ``value`` and ``failed``."""
    names: Sequence[str]
    if isinstance(measure, pd.Series):
        if not measure.index.equals(runs.index):
            raise InputError("a Series used as a measure must have the index of results.runs")
        names, columns = [str(measure.name or "value")], [measure]
    elif not isinstance(measure, str | None):
        raise InputError(f"a measure is one name or a Series, not {type(measure).__name__}")
    else:
        names = _defaults(runs) if measure is None else [column_of(runs, measure)]
        columns = [runs.get(name, pd.Series(np.nan, runs.index)) for name in names]
    values = np.stack([column.to_numpy(float, na_value=np.nan) for column in columns])
    choice = np.zeros(len(runs), int)
    if len(names) > 1:
        choice = _needs_second(runs, names[0], values[0]).astype(int)
    failed = runs["error"].notna().to_numpy()
    return runs[[*SETTING, "seed"]].assign(
        measure=pd.Categorical.from_codes(choice, pd.Index(names)),
        value=np.where(failed, np.nan, values[choice, np.arange(len(runs))]),
        failed=failed,
    )


def _defaults(runs: pd.DataFrame) -> tuple[str, str]:
    if "final_length" in runs:
        return "final_episode_return", "final_length"
    return "regret", "mean_reward"


def _needs_second(runs: pd.DataFrame, first: str, values: np.ndarray) -> np.ndarray:
    """For each run, whether the first default measure says nothing in its environment."""
    grouped = pd.Series(values).groupby(runs["environment"].cat.codes.to_numpy())
    least, greatest = grouped.transform("min").to_numpy(), grouped.transform("max").to_numpy()
    if first == "regret":
        return np.asarray(np.isnan(least))
    # Short episodes are good in a maze, or where every one pays; elsewhere they may be falls.
    always_paid = (least == greatest) & (least > 0)
    return np.asarray((runs["env_kind"] == "maze").to_numpy(bool) | always_paid)
