"""The look of every figure, set on its own artists: matplotlib's global settings are left alone."""

import functools
import math
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

from matplotlib import font_manager, rc_context, rcParams, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.text import Annotation
from matplotlib.transforms import ScaledTranslation

from ..text import printable

# Okabe and Ito's colours, which stay apart under colour blindness, with wine for their yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#222222")
MARKERS = "osD^vPX*"
DASHES: tuple[Any, ...] = (
    *("-", (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2)), (0, (9, 2))),
    *((0, (4, 1, 1, 1, 1, 1)), (0, (2, 3)), (0, (9, 1.5, 2, 1.5))),
)
MAX_NAMED = 16  # lines in a legend
GREY = "#B4B4B4"
PANEL = (6.4, 4.2)  # inches
SMALL_PANEL = (4.6, 3.2)  # for three to a row
DPI = 200
MAX_PIXELS = 2_400_000  # keeps a report of many panels small

_LETTERS_PER_INCH, _HANDLE = 16, 9  # in a legend; the letters that a line and its gaps take
_DEFAULT_FONT = "DejaVu Sans"
# Chinese fonts also cover most Japanese text, but with other shapes, so these come first.
_OTHER_FONTS = (
    *("Noto Sans CJK JP", "Noto Sans JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "IPAexGothic"),
    *("IPAGothic", "TakaoGothic", "PingFang SC", "Microsoft YaHei", "Malgun Gothic"),
    "Arial Unicode MS",
)


class Panel(Axes):
    """Axes that show their figure in a notebook without pyplot."""

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        save(self, picture, dpi=110)
        return picture.getvalue()


class PaperFigure(Figure):
    """Saves its text as TrueType, since publishers refuse matplotlib's Type 3 fonts."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*arguments, **options)


def panels(
    count: int, size: tuple[float, float] | None = None, *, for_user: bool = False
) -> list[Axes]:
    """The axes of a new figure. It joins pyplot only ``for_user``, and if they imported pyplot."""
    width, height = size or (PANEL if count <= 4 else SMALL_PANEL)
    columns = 1 if count <= 1 else 2 if count <= 4 or width > 5.5 else 3
    rows = max(math.ceil(count / columns), 1)
    pyplot = sys.modules.get("matplotlib.pyplot") if for_user else None
    create: Any = (
        functools.partial(pyplot.figure, FigureClass=PaperFigure) if pyplot else PaperFigure
    )
    figure = create(figsize=(width * columns, height * rows), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.08, h_pad=0.08)
    options = {} if pyplot else {"axes_class": Panel}
    return [figure.add_subplot(rows, columns, i + 1, **options) for i in range(max(count, 1))]


def save(ax: Axes, target: Path | BytesIO, dpi: int = DPI, form: str = "png") -> None:
    figure = _figure(ax)
    with _without_glyph_warnings():
        finest = math.sqrt(MAX_PIXELS / figure.get_size_inches().prod())
        figure.savefig(target, dpi=min(dpi, finest) if form == "png" else dpi, format=form)


def literal(*texts: str) -> dict[str, Any]:
    """Text properties under which ``texts`` are drawn as typed, in fonts that have them."""
    options: dict[str, Any] = {"parse_math": False, "usetex": False}
    if fonts := _fonts_for(frozenset(c for text in texts for c in text if not c.isascii())):
        options["fontfamily"] = [*rcParams["font.family"], *fonts]
    return options


def finish(ax: Axes, x: str, y: str, grid: Literal["both", "x", "y"] | None = "both") -> None:
    ax.set_xlabel(x, **literal(x))
    ax.set_ylabel(y, **literal(y))
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_axisbelow(True)
    if grid:
        ax.grid(axis=grid, color="#E6E6E6", linewidth=0.6)


def title(ax: Axes, text: str) -> None:
    text = printable(text, 72)
    ax.set_title(text, loc="left", fontsize="medium", **literal(text))


def remark(ax: Axes, text: str) -> Annotation:
    """Say in small print, under the axes, what the marks stand for."""
    where: dict[str, Any] = {"xycoords": ("axes fraction", ax.xaxis.label), "ha": "right"}
    offset: dict[str, Any] = {"xytext": (0, -3), "textcoords": "offset points", "va": "top"}
    return ax.annotate(
        text, (1, 0), fontsize=7.5, color="#595959", **where, **offset, **literal(text)
    )


def nothing(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes, **literal(text))
    ax.set_axis_off()


def legend(ax: Axes, entries: Sequence[tuple[Artist, str]], note: str) -> None:
    """The `remark`, and under it the legend, where it can cover nothing."""
    figure, anchor = _figure(ax), remark(ax, note)
    letters = max(int(ax.bbox.width / figure.dpi * _LETTERS_PER_INCH), 30)
    labels = [_wrapped(name, letters - _HANDLE) for _, name in entries]
    longest = max(len(line) for label in labels for line in label.splitlines() or [""])
    options: dict[str, Any] = {"fontsize": 8, "frameon": False, "borderpad": 0, "borderaxespad": 0}
    options |= {"ncols": max(letters // (longest + _HANDLE), 1), "handlelength": 2.6}
    # Matplotlib drops labels that begin with an underscore, so the text is set afterwards.
    box = ax.legend([h for h, _ in entries], ["-"] * len(labels), loc="upper left", **options)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set(text=label, **literal(label))
    with _without_glyph_warnings():
        ax.xaxis.get_tightbbox()  # which places the label that the remark hangs from
        depth = (ax.bbox.y0 - anchor.get_window_extent().y0) / figure.dpi + 0.05
        height = box.get_window_extent().height / figure.dpi
    box.set_bbox_to_anchor(
        (0, 0), ax.transAxes + ScaledTranslation(0, -depth, figure.dpi_scale_trans)
    )
    if figure.get_layout_engine() is None:  # Nothing else will make room in a user's figure.
        left, bottom, across, up = ax.get_position().bounds
        room = min((height + 0.2) / figure.get_figheight(), up / 2)
        ax.set_position((left, bottom + room, across, up - room))
        ax.set_in_layout(True)


def make_room(axes: Sequence[Axes]) -> None:
    """Lengthen a figure of `panels` by its legends, so that they take nothing from the data."""
    figure = _figure(axes[0])
    heights: dict[range, list[float]] = {}
    for ax in axes:
        if (box := ax.get_legend()) and (place := ax.get_subplotspec()):
            with _without_glyph_warnings():
                heights.setdefault(place.rowspan, []).append(box.get_window_extent().height)
    figure.set_figheight(figure.get_figheight() + sum(map(max, heights.values())) / figure.dpi)


def name_ticks(axis: Axis, positions: Iterable[float], names: Iterable[object]) -> None:
    labels = [_wrapped(name, 52) for name in names]
    axis.set_ticks(list(positions), labels, **literal(*labels))
    axis.set_minor_locator(ticker.NullLocator())


def number_ticks(axis: Axis) -> None:
    """Write ticks as plain numbers, with 2 and 5 as well on a short logarithmic axis."""
    if axis.get_scale() == "log":
        low, high = sorted(axis.get_view_interval())
        if high > 1e7 or low < 1e-5:
            return
        if high < 4 * low:
            axis.set_major_locator(ticker.MaxNLocator(6))
        elif high < 300 * low:
            axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axis.set_minor_formatter(ticker.NullFormatter())
    elif isinstance(axis, XAxis) and max(map(abs, axis.get_view_interval())) >= 1000:
        locator = axis.get_major_locator()
        if isinstance(locator, ticker.AutoLocator):  # which leaves room for only a few digits
            locator.set_params(nbins=5)
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{round(value, 14):,.10g}"))


def _figure(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


@contextmanager
def _without_glyph_warnings() -> Iterator[None]:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # said once, by _fonts_for
        yield


def _wrapped(name: object, width: int) -> str:
    text = printable(name, 2 * width - 10)
    return textwrap.fill(text, width, break_on_hyphens=False)


@functools.cache
def _fonts_for(characters: frozenset[str]) -> tuple[str, ...]:
    """Those of the usual fonts for other scripts that have what the default font lacks."""
    needed = {c for c in characters if not _has(_DEFAULT_FONT, c)}
    installed, found = font_manager.get_font_names() if needed else (), []
    for family in _OTHER_FONTS:
        if family in installed and (covered := {c for c in needed if _has(family, c)}):
            found.append(family)
            needed -= covered
    if not all(any(_has(name, c) for name in rcParams["font.family"]) for c in needed):
        advice = "install Noto Sans CJK and clear matplotlib's cache, or set its font.family"
        warnings.warn(f"no installed font has all of a label's characters; {advice}", stacklevel=1)
    return tuple(found)


def _has(family: str, character: str) -> bool:
    file = font_manager.findfont(font_manager.FontProperties(family=[family]))
    return bool(font_manager.get_font(file).get_char_index(ord(character)))
