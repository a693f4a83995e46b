"""Run both papers' experiments, and put their claims to the results."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..results import Results
from . import claims
from .verdicts import Claim

# The papers' sweeps stop short of 0.7, so one claim needs a few more runs.
_WITH_OPTIMUM = ["lin-srs.aleph=[0.6, 0.7]"]
_OPTIMUM_SEEDS = 20


class Experiment(NamedTuple):
    preset: str
    results: Results
    claims: list[Claim] | None  # None if runs failed


def reproduce(sweep: Callable[..., Results], out: Path, seeds: int | None) -> Iterator[Experiment]:
    """``sweep`` is called as `fastrl.sweep` is. Each preset gets a folder in ``out``."""
    mazes = {"profit-sharing": claims.profit_sharing, "profit-sharing-40x": claims.large_maze}
    for preset, judge in mazes.items():
        results = sweep(preset, out / preset, seeds=seeds)
        yield Experiment(preset, results, judge(results) if _is_whole(results) else None)
    for preset in "linsrs", "linsrs-noise-free":
        # This goes first, to leave the preset as its folder's latest sweep.
        few = min(seeds or _OPTIMUM_SEEDS, _OPTIMUM_SEEDS)
        with_optimum = sweep(preset, out / preset, seeds=few, overrides=_WITH_OPTIMUM).runs
        results = sweep(preset, out / preset, seeds=seeds)
        found = claims.linsrs(results, with_optimum) if _is_whole(results) else None
        yield Experiment(preset, results, found)


def _is_whole(results: Results) -> bool:
    return not results.runs["error"].count()
