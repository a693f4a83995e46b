"""Bring the manifests of earlier formats up to date as they are read. Their files never change."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from ..settings.measures import CURVES, TOTALS, undeclared
from .manifest import StoredSetting, find_axes

Document = dict[str, Any]

_KINDS_OF_FORMAT_1 = {
    *("maze", "mdp", "gymnasium", "bernoulli", "gaussian", "linear", "dataset", "table", "log"),
    *("profit-sharing", "effective-rule", "q-learning", "sarsa", "monte-carlo", "dyna-q"),
    *("rs", "srs", "ucb1", "kl-ucb", "thompson", "epsilon-greedy", "softmax", "exp3", "uniform"),
    *("lin-rs", "lin-srs", "lin-ucb", "lin-ts", "lin-greedy"),
}


def _declare_measures(old: Document) -> Document:
    """Format 1 has only the measures' names, and no family or axes."""
    curves = [CURVES.get(name) or undeclared(name) for name in old["measures"]]
    known = TOTALS | {column.name: column for curve in curves for column in curve.columns}

    def setting(fields: Document) -> StoredSetting:
        shared = {name: value for name, value in fields.items() if name != "length"}
        return StoredSetting(**shared, is_built_in=fields["kind"] in _KINDS_OF_FORMAT_1)

    agents, environments = (list(map(setting, old[role])) for role in ("agents", "environments"))
    family = "episodic" if "length" in old["measures"] else "bandit"
    judges = {"maze": "length", "log": "reward"}
    return old | {
        "curves": curves,
        "totals": [known[name] for name in old["totals"]],
        "axes": find_axes(environments, agents, ()),
        "agents": agents,
        "environments": [
            asdict(new)
            | {"length": fields["length"], "family": family, "judged_by": judges.get(new.kind)}
            for new, fields in zip(environments, old["environments"], strict=True)
        ],
    }


# From each format to the next.
MIGRATIONS: dict[int, Callable[[Document], Document]] = {1: _declare_measures}
