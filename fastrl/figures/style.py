"""The look of every figure, set on its own artists: matplotlib's global settings are left alone."""

import functools
import math
import sys
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, Literal

from matplotlib import font_manager, rcParams, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from ..text import printable

# Okabe and Ito's colours, which stay apart under colour blindness, with wine for their yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", "#222222")
MARKERS = "osD^vPX*"
GREY = "#B4B4B4"
PANEL = (6.4, 4.2)  # inches
DPI = 200
MAX_PIXELS = 2_400_000  # keeps a report of many panels small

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


def panels(count: int, size: tuple[float, float] = PANEL, *, for_user: bool = False) -> list[Axes]:
    """The axes of a new figure. It joins pyplot only ``for_user``, and if they imported pyplot."""
    columns = 1 if count <= 1 else 2 if count <= 6 else 3
    rows = max(math.ceil(count / columns), 1)
    pyplot = sys.modules.get("matplotlib.pyplot") if for_user else None
    create: Any = pyplot.figure if pyplot else Figure
    figure = create(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.08, h_pad=0.08)
    options = {} if pyplot else {"axes_class": Panel}
    return [figure.add_subplot(rows, columns, i + 1, **options) for i in range(max(count, 1))]


def save(ax: Axes, target: Path | BytesIO, dpi: int = DPI) -> None:
    figure = ax.get_figure(root=True)
    assert figure is not None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # said once, by _fonts_for
        finest = math.sqrt(MAX_PIXELS / figure.get_size_inches().prod())
        figure.savefig(target, dpi=min(dpi, finest), format="png")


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


def remark(ax: Axes, text: str) -> None:
    """Say in small print, under the axes, what the marks stand for."""
    where: dict[str, Any] = {"xycoords": ("axes fraction", ax.xaxis.label), "ha": "right"}
    offset: dict[str, Any] = {"xytext": (0, -3), "textcoords": "offset points", "va": "top"}
    ax.annotate(text, (1, 0), fontsize=7.5, color="#595959", **where, **offset, **literal(text))


def nothing(ax: Axes, text: str) -> None:
    ax.text(0.5, 0.5, text, ha="center", va="center", transform=ax.transAxes, **literal(text))
    ax.set_axis_off()


def legend(ax: Axes, handles: Sequence[Artist], names: Iterable[str], loc: Any = "best") -> None:
    # Matplotlib drops labels that begin with an underscore, so the text is set afterwards.
    box = ax.legend(handles, ["-"] * len(handles), loc=loc, fontsize=8, edgecolor="none")
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=_wrapped(name, 70), **literal(name))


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
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{round(value, 14):,.10g}"))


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
