"""Choose the figures that suit a sweep's shape, and save them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args

from matplotlib.axes import Axes

from ..analysis import aggregate, measures
from ..analysis.measures import MeasureLike
from ..errors import InputError, suggestion
from ..settings.measures import Direction
from ..storage.stored import Stored
from . import style
from .figures import MAX_PANELS, Figures
from .plot_curves import Band

Kind = Literal["curves", "sensitivity", "heatmap", "distribution", "aggregate", "profile"]

POOLED = "aggregate", "profile"
# A report draws at most this many sensitivity plots and heat maps, of this many panels in all.
MAX_PARAMETER_FIGURES = 6
MAX_PARAMETER_PANELS = 36


def plot(
    stored: Stored,
    measure: MeasureLike,
    x: str | None,
    y: str | None,
    ax: Axes | None,
    *,
    kind: Kind | None,
    environment: str | None,
    agent: str | None,
    band: Band | None,
    better: Direction | None,
    baseline: str | None,
) -> Axes:
    for option, value, choices in ("kind", kind, get_args(Kind)), ("band", band, get_args(Band)):
        if value is not None and value not in choices:
            raise InputError(f"there is no {option} {value!r}; {suggestion(value, choices)}")
    if stored.runs.empty:
        raise InputError("no run has finished, so there is nothing to draw")
    found = measures.measured(stored.runs, stored.schema, measure, better)
    figures = Figures(stored, found, for_user=True).only(environment, agent)
    if kind in POOLED:
        if x or y or environment or band:
            raise InputError(f"kind={kind!r} pools all environments, and takes no axes or band")
        pooled = aggregate.aggregate(stored.runs, stored.schema, found, baseline)
        return figures.pooled(kind, pooled, ax)
    if baseline is not None:
        raise InputError("a baseline is for kind='aggregate' or kind='profile'")
    names = tuple(name for name in (x, y) if name not in (None, "t"))
    names_curve = isinstance(measure, str) and measure in stored.schema.curves
    has_curve = names_curve or (measure is None and _have_curves(figures))
    if len(set(names)) < len(names):
        raise InputError(f"x and y are both {x!r}; a heat map takes two parameters")
    if kind is None and not names:
        few = figures.settings["agent"].nunique() <= len(style.COLOURS)
        if x == "t" or band or (has_curve and few):
            kind = "curves"
        else:
            names = next(iter(figures.swept()), ())
            kind = None if names else "curves" if has_curve else "distribution"
    if kind == "curves":
        return figures.curves(ax, band)
    if kind == "distribution":
        return figures.distribution(ax)
    if kind is not None:
        count = 2 if kind == "heatmap" else 1
        names = names or next((names for names in figures.swept() if len(names) == count), ())
        if len(names) != count:
            raise InputError(f"kind={kind!r} takes {'x and y' if count == 2 else 'x alone'}")
    return figures.parameter(names, ax)


def _have_curves(figures: Figures) -> bool:
    """The usual measures do, but a tuning may have named another."""
    return all(measure.curve for measure in figures.measured.measures.values())


def standard_figures(stored: Stored) -> Iterator[tuple[str, Axes]]:
    """Every figure that suits the sweep, with a name that is safe for a file."""
    runs, schema = stored.runs, stored.schema
    if runs["error"].notna().all():
        return
    figures = Figures(stored, measures.measured(runs, schema))
    if pooled := aggregate.overall(runs, schema, figures.measured):
        yield from ((kind, figures.pooled(kind, pooled)) for kind in POOLED)
    if _have_curves(figures):
        yield "curves", figures.curves()
    panels = 0
    taken: set[str] = set()
    for words, names, chosen in _parameter_figures(figures):
        ax = chosen.parameter(names)
        name = re.sub(r"[^\w-]", "_", "-".join(words))[:60]
        name += f"-{len(taken)}" * (name.lower() in taken)
        yield name, ax
        taken.add(name.lower())
        panels += sum(isinstance(panel, style.Panel) for panel in ax.figure.axes)
        if len(taken) == MAX_PARAMETER_FIGURES or panels >= MAX_PARAMETER_PANELS:
            break
    yield "distribution", figures.distribution()


def save_figures(stored: Stored, folder: str | Path) -> list[Path]:
    """Write the sweep's figures into ``folder`` as PNG."""
    return [save(ax, Path(folder), name) for name, ax in standard_figures(stored)]


def save(ax: Axes, folder: Path, name: str, form: str = "png") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    style.save(ax, path := folder / f"{name}.{form}", form=form)
    return path


def _parameter_figures(figures: Figures) -> Iterator[tuple[list[str], tuple[str, ...], Figures]]:
    """The words of each one's name, its axes, and its settings."""
    environments = figures.settings["environment"].nunique()
    for names in figures.swept():
        words = ["heatmap" if len(names) == 2 else "sensitivity", *names]
        blocks = figures.with_axes(names)["block"].unique()
        if len(names) == 2 and len(blocks) > 1 and len(blocks) * environments > MAX_PANELS:
            yield from (([*words, block], names, figures.only(agent=block)) for block in blocks)
        else:
            yield words, names, figures
