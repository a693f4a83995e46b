"""The summary as tables for a paper."""

from collections.abc import Iterator, Sequence

import pandas as pd

from ..analysis import measures, statistics
from ..analysis.aggregate import Aggregate
from ..analysis.measures import MeasureLike
from ..settings.measures import Direction, Measure
from ..storage.stored import Stored
from .latex_text import NULL, beyond_pdftex, escaped, estimate

MAX_AGENTS = 100  # in summary.tex
# What fits a page, in lines and in letters.
MAX_ROWS = 34
MAX_WIDTH = 92
_NAME_WIDTH, _CELL_WIDTH = 44, 14
_DAGGER = "\\,\\dag"

# Once a document has begun, LaTeX gives \documentclass and \usepackage the same meaning.
_DOCUMENT = r"""% This file compiles alone, and can be \input into a document that uses booktabs.
\ifx\documentclass\usepackage
\def\fastrlend{}
\else
\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{booktabs}
<characters>\def\fastrlend{\end{document}}
\begin{document}
\fi

<tables>
\fastrlend
"""


def summary_tables(stored: Stored, measure: MeasureLike, better: Direction | None) -> str:
    found = measures.measured(stored.runs, stored.schema, measure, better)
    summary = statistics.summarise(stored.runs, stored.schema, found)
    parts = [
        f"% {_caption(rows, found.measures[name])}\n{table}"
        for name, rows in _by_measure(summary)
        for table in _tables(rows)
    ]
    return "\n".join(parts)


def document(summary: pd.DataFrame, declared: dict[str, Measure], pooled: Aggregate | None) -> str:
    parts = []
    if pooled:
        meaning = (
            f"Interquartile mean of the scores, with its 95\\% interval: {pooled.scores.meaning}."
        )
        parts += [(meaning, table) for table in _aggregate_tables(pooled)]
    agents = _best_agents(summary)
    cut = f" These are the best {MAX_AGENTS} of {len(agents):,} settings." * (
        len(agents) > MAX_AGENTS
    )
    for name, rows in _by_measure(summary[summary["agent"].isin(agents[:MAX_AGENTS])]):
        parts += [(_caption(rows, declared[name]) + cut, table) for table in _tables(rows)]
    tables = "\n".join(
        f"\\noindent\\begin{{minipage}}{{\\linewidth}}\n{caption}\\par\\medskip\n"
        f"{table}\\end{{minipage}}\\par\\bigskip\n"
        for caption, table in parts
    )
    # A character that pdfLaTeX lacks is shown by its number; other engines have their own fonts.
    codes = [f"{ord(character):04X}" for character in beyond_pdftex(tables)]
    lines = "".join(f"\\DeclareUnicodeCharacter{{{code}}}{{{{[U+{code}]}}}}\n" for code in codes)
    characters = f"\\ifdefined\\DeclareUnicodeCharacter\n{lines}\\fi\n" if codes else ""
    return _DOCUMENT.replace("<characters>", characters).replace("<tables>", tables)


def _by_measure(summary: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    return ((str(name), rows) for name, rows in summary.groupby("measure"))


def _caption(summary: pd.DataFrame, measure: Measure) -> str:
    least, most = summary["runs"].min(), summary["runs"].max()
    runs = f"{least:,}" + f" to {most:,}" * int(least < most)
    text = f"{escaped(measure.label)}: the mean of {runs} seed{'s' * int(most > 1)}"
    text += ", with its 95\\% interval." if summary["low"].notna().any() else "."
    if measure.better:
        text += f" {measure.better.capitalize()} is better; the first in rank is bold."
    if (summary["missing"] + summary["failed"]).any():
        text += " \\dag~The mean leaves out runs that failed or have no value."
    return text


def _tables(summary: pd.DataFrame) -> Iterator[str]:
    """Settings down and environments across, or the other way if that is narrower."""
    is_contest = summary.groupby("environment")["agent"].transform("size") > 1
    marks = (summary["missing"] + summary["failed"] > 0).map({True: _DAGGER, False: ""})
    about = zip((summary["rank"] == 1) & is_contest, marks, strict=True)
    cells = [
        estimate(*numbers, bold=bold, mark=mark)
        for numbers, (bold, mark) in zip(
            summary[["mean", "low", "high"]].to_numpy(), about, strict=True
        )
    ]
    grid = summary.assign(cell=cells).pivot(index="agent", columns="environment", values="cell")
    grid, corner = grid.fillna(NULL), "Agent"
    if len(grid) > MAX_ROWS:
        grid = grid.loc[_best_agents(summary)]
    if sum(map(_width, grid.index)) < sum(map(_width, grid.columns)) and grid.shape[1] > 1:
        grid, corner = grid.T, "Environment"
    room = MAX_WIDTH - min(max(len(str(name)) for name in grid.index), _NAME_WIDTH)
    across = max(room // max(map(_width, grid.columns)), 1)
    for first in range(0, grid.shape[1], across):
        part = grid.iloc[:, first : first + across]
        yield from _tabulars([corner, *map(escaped, part.columns)], part)


def _best_agents(summary: pd.DataFrame) -> pd.Index:
    return summary.groupby("agent")["rank"].mean().sort_values(kind="stable").index


def _aggregate_tables(pooled: Aggregate) -> Iterator[str]:
    table = pooled.best_first.head(MAX_AGENTS).set_index("agent")
    cells = table[["wins", "losses"]].astype(str)
    cells.insert(0, "rank", table["mean_rank"].map("{:.2f}".format))
    cells.insert(0, "iqm", [estimate(*row) for row in table[["iqm", "low", "high"]].to_numpy()])
    return _tabulars(["Agent", "Score", "Mean rank", "Wins", "Losses"], cells)


def _tabulars(headings: Sequence[str], cells: pd.DataFrame) -> Iterator[str]:
    """The index holds the rows' names. A table cannot break, so a long one becomes several."""
    lines = -(-max(len(str(name)) for name in cells.index) // _NAME_WIDTH)
    columns = ("l" if lines <= 1 else "p{0.45\\linewidth}") + "r" * cells.shape[1]
    rows = [" & ".join([escaped(name), *row]) + " \\\\[3pt]\n" for name, *row in cells.itertuples()]
    each = max(MAX_ROWS // max(lines, 1), 1)
    for first in range(0, len(rows), each):
        yield (
            f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{' & '.join(headings)} \\\\\n\\midrule\n"
            f"{''.join(rows[first : first + each])}\\bottomrule\n\\end{{tabular}}\n"
        )


def _width(name: object) -> int:
    return max(len(str(name)) + 2, _CELL_WIDTH)
