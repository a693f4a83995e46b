"""Choose the figures that suit a sweep's shape, and lay them out a panel to an environment."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args

import pandas as pd
from matplotlib.axes import Axes

from ..analysis import curves, measures, shape, statistics
from ..analysis.measures import SETTING, MeasureLike
from ..errors import InputError, suggestion
from ..settings.measures import Measure
from ..storage.stored import Stored
from . import plot_curves, plot_distribution, plot_parameters, style
from .plot_curves import Band

Kind = Literal["curves", "sensitivity", "heatmap", "distribution"]

MAX_PANELS = 12
# A report draws at most this many sensitivity plots and heat maps, of this many panels in all.
MAX_PARAMETER_FIGURES = 6
MAX_PARAMETER_PANELS = 18


class Figures:
    """The figures of one measure."""

    def __init__(
        self,
        stored: Stored,
        measure: MeasureLike = None,
        environment: str | None = None,
        *,
        for_user: bool = False,
    ) -> None:
        self.stored, self.for_user = stored, for_user
        runs, schema = stored.runs, stored.schema
        self.measured = measures.measured(runs, schema, measure)
        settings = statistics.summarise(runs, schema, self.measured)
        # A user's parameter may be named like one of the table's own columns.
        taken = {*settings.columns, "name", "block", "position"}
        self.parameters = [name for name in schema.parameters if name not in taken]
        settings = shape.with_parameters(settings, runs, self.parameters)
        if environment is not None:
            if environment not in (known := list(settings["environment"].unique())):
                hint = suggestion(environment, known)
                raise InputError(f"there is no environment {environment!r}; {hint}")
            settings = settings[settings["environment"] == environment]
        names = settings["agent"].astype(str)
        blocks = {name: agent.block for name, agent in schema.agents.items()}
        self.settings = settings.assign(name=names, block=names.map(blocks))

    @functools.cached_property
    def swept(self) -> list[tuple[str, ...]]:
        return shape.swept(self.settings, self.stored.schema, self.parameters)

    def curves(self, ax: Axes | None = None, band: Band | None = None) -> Axes:
        runs, stored = self.stored.runs, self.stored
        columns = self.settings["measure"].unique()
        curve_of = {column: self._curve(self.measured.measures[column]) for column in columns}
        panels = list(self._panels(ax))
        parts = []
        chosen = pd.concat([plot_curves.choose(settings) for _, settings in panels])
        for column, curve in curve_of.items():
            groups = chosen.loc[chosen["measure"] == column, SETTING].reset_index(names="group")
            members = runs[["run", *SETTING]].merge(groups, on=SETTING)
            by_run = members.set_index("run")["group"]
            parts.append(curves.mean_curves(stored, self.measured, by_run, curve.name))
        means = pd.concat(parts)
        for panel, settings in panels:
            curve, info = curve_of[self._measure(settings).name], stored.info
            plot_curves.draw(panel, settings, curve, means, info.unit, band or info.band)
        return panels[0][0]

    def distribution(self, ax: Axes | None = None) -> Axes:
        size = plot_distribution.size(self.settings["agent"].nunique())
        panels = list(self._panels(ax, size=size))
        for panel, settings in panels:
            plot_distribution.draw(panel, settings, self._measure(settings), self.measured.values)
        return panels[0][0]

    def parameter(self, names: tuple[str, ...], ax: Axes | None = None) -> Axes:
        """The sensitivity to one parameter, or the heat map of two."""
        for name in names:
            if name not in self.parameters:
                hint = suggestion(name, self.parameters)
                raise InputError(f"there is no parameter {name!r}; {hint}")
        by = self._environments(names)
        if len(names) == 2 and ax is not None and by.nunique() > 1:
            raise InputError("a heat map shows one environment: name it with environment=...")
        panels = list(self._panels(ax, by))
        logs = {
            axis.parameter: axis.log for axis in self.stored.schema.axes if axis.log is not None
        }
        for panel, settings in panels:
            measure = self._measure(settings)
            if len(names) == 2:
                plot_parameters.heat_map(panel, settings, measure, names[0], names[1], logs)
            else:
                plot_parameters.sensitivity(
                    panel, settings, measure, names[0], self.parameters, logs
                )
        return panels[0][0]

    def _measure(self, settings: pd.DataFrame) -> Measure:
        """A panel has one."""
        return self.measured.measures[settings["measure"].iloc[0]]

    def _curve(self, column: Measure) -> Measure:
        return measures.find_curve(self.stored.schema, column.curve or column.name)

    def _environments(self, axes: tuple[str, ...]) -> "pd.Series[str]":
        """Each setting's panel. Environments share one if they differ only along its axes."""
        own = self.stored.schema.environment_parameters
        if not set(own) & set(axes):
            return self.settings["environment"]
        first = self.settings.drop_duplicates("environment").set_index("environment")
        rest = [name for name in shape.varying(first, [*own, "measure"]) if name not in axes]
        copies = first.groupby(own, dropna=False).cumcount()  # they differ in a list or a table
        titles = {
            environment: ", ".join(
                [f"{name}={first.at[environment, name]!s}" for name in rest]
                + [f"variant {copy + 1}"] * bool(copies.any())
            )
            for environment, copy in copies.items()
        }
        return self.settings["environment"].astype(str).map(titles)

    def _panels(
        self,
        ax: Axes | None,
        by: "pd.Series[str] | None" = None,
        size: tuple[float, float] = style.PANEL,
    ) -> Iterator[tuple[Axes, pd.DataFrame]]:
        settings = self.settings
        groups = settings.groupby(settings["environment"] if by is None else by, sort=False)
        if ax is not None:
            if settings["measure"].nunique() > 1:
                raise InputError("these environments have different measures: name one to draw")
            if groups.ngroups > 1:
                where = " in " + settings["environment"].astype(str)
                settings = settings.assign(
                    name=settings["name"] + where, block=settings["block"] + where
                )
            yield ax, settings
            return
        axes = style.panels(min(groups.ngroups, MAX_PANELS), size, for_user=self.for_user)
        if groups.ngroups > MAX_PANELS:
            axes[0].figure.suptitle(f"The first {MAX_PANELS} of {groups.ngroups:,} environments")
        for panel, (name, rows) in zip(axes, groups, strict=False):
            if groups.ngroups > 1:
                style.title(panel, str(name))
            yield panel, rows


def plot(
    stored: Stored,
    measure: MeasureLike,
    x: str | None,
    y: str | None,
    ax: Axes | None,
    kind: Kind | None,
    environment: str | None,
    band: Band | None,
) -> Axes:
    for option, value, choices in ("kind", kind, get_args(Kind)), ("band", band, get_args(Band)):
        if value is not None and value not in choices:
            raise InputError(f"there is no {option} {value!r}; {suggestion(value, choices)}")
    if stored.runs.empty:
        raise InputError("no run has finished, so there is nothing to draw")
    figures = Figures(stored, measure, environment, for_user=True)
    names = tuple(name for name in (x, y) if name not in (None, "t"))
    has_curve = measure is None or (isinstance(measure, str) and measure in stored.schema.curves)
    if len(set(names)) < len(names):
        raise InputError(f"x and y are both {x!r}; a heat map takes two parameters")
    if kind is None and not names:
        few = figures.settings["agent"].nunique() <= len(style.COLOURS)
        if x == "t" or band or (has_curve and few):
            kind = "curves"
        else:
            names = next(iter(figures.swept), ())
            kind = None if names else "curves" if has_curve else "distribution"
    if kind == "curves":
        return figures.curves(ax, band)
    if kind == "distribution":
        return figures.distribution(ax)
    if kind is not None:
        count = 2 if kind == "heatmap" else 1
        names = names or next((names for names in figures.swept if len(names) == count), ())
        if len(names) != count:
            raise InputError(f"kind={kind!r} takes {'x and y' if count == 2 else 'x alone'}")
    return figures.parameter(names, ax)


def standard_figures(stored: Stored) -> Iterator[tuple[str, Axes]]:
    """Every figure that suits the sweep, with a name that is safe for a file."""
    if stored.runs["error"].notna().all():
        return
    figures = Figures(stored)
    yield "curves", figures.curves()
    panels = min(figures.settings["environment"].nunique(), MAX_PANELS)
    for names in figures.swept[: min(MAX_PARAMETER_FIGURES, MAX_PARAMETER_PANELS // panels)]:
        name = "-".join(["heatmap" if len(names) == 2 else "sensitivity", *names])
        yield re.sub(r"[^\w-]", "_", name)[:60], figures.parameter(names)
    yield "distribution", figures.distribution()


def save_figures(stored: Stored, folder: str | Path) -> list[Path]:
    """Write the sweep's figures into ``folder`` as PNG, the learning curves first."""
    return [save(ax, Path(folder), name) for name, ax in standard_figures(stored)]


def save(ax: Axes, folder: Path, name: str) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    style.save(ax, path := folder / f"{name}.png")
    return path
