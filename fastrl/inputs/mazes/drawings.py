"""A maze as it is drawn: the built-in maps, and maps typed as text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from ...errors import InputError, suggestion

Cell = tuple[int, int]
NumberedLine = tuple[int, str]

_SYMBOLS = ".#SGsg"
_DYNA = """
    .......#G
    ..#....#.
    S.#....#.
    ..#......
    .....#...
    .........
"""
_BARRIER = """
    ........G
    .........
    .........
    {}
    .........
    ...S.....
"""
# Sutton and Barto, chapter 8: the map of each phase, and the step after which the second holds.
_BUILT_IN = {
    "dyna": ([_DYNA], 0),
    "blocking": ([_BARRIER.format("########."), _BARRIER.format(".########")], 1000),
    "shortcut": ([_BARRIER.format(".########"), _BARRIER.format(".#######.")], 3000),
}
BUILT_IN = tuple(_BUILT_IN)


@dataclass(frozen=True, eq=False)
class Drawing:
    """An unscaled map, whose starts and goals have not been checked yet."""

    name: str  # for messages
    open: NDArray[np.bool_]  # [phases, rows, columns]
    starts: tuple[Cell, ...] = ()
    goals: tuple[Cell, ...] = ()
    change_at: int = 0


def parse_string(text: str) -> Drawing:
    """A built-in maze by name, or a maze from its rows."""
    text = text.removeprefix("\ufeff")
    word = text.strip()
    if word in _BUILT_IN:
        drawings, change_at = _BUILT_IN[word]
        phases = [parse_rows(drawing.splitlines(), f"the maze {word!r}") for drawing in drawings]
        is_open = np.concatenate([phase.open for phase in phases])
        return replace(phases[0], open=is_open, change_at=change_at)
    if "\n" not in word and 2 * sum(symbol in _SYMBOLS for symbol in word) < len(word):
        raise InputError(
            f"the map {word!r} is not a file, a built-in maze or rows of . # S G; "
            + suggestion(word, BUILT_IN)
        )
    return parse_rows(text.splitlines(), "the map")


def parse_rows(lines: Sequence[str], name: str) -> Drawing:
    """A maze from its rows of text. Indentation and blank lines are ignored."""
    legend = "use . for floor, # for wall, S for the start and G for a goal"
    used = set().union(*map(str.strip, lines))
    if "F" in used and used <= set("SFHG"):
        legend = 'for a FrozenLake, use kind = "gymnasium" with options = { desc = [its rows] }'
    elif {"0", "1"} <= used:
        legend = f"a grid of 0 and 1 does not say which is wall, so {legend}, with no separators"
    elif " " in used:
        legend = f"spaces are not cells, so {legend}"
    cells = cell_symbols(numbered(lines), name, _SYMBOLS, legend)

    def marked(letters: bytes) -> tuple[Cell, ...]:
        found = np.argwhere(np.isin(cells, list(letters)))
        return tuple((row, column) for row, column in found.tolist())

    return Drawing(name, (cells != ord("#"))[np.newaxis], marked(b"Ss"), marked(b"Gg"))


def numbered(lines: Sequence[str]) -> list[NumberedLine]:
    """The lines that are not blank, stripped, each with its number from 1."""
    return [(number, text) for number, line in enumerate(lines, 1) if (text := line.strip())]


def cell_symbols(
    rows: Sequence[NumberedLine], name: str, symbols: str, legend: str
) -> NDArray[np.uint8]:
    """The character code of each cell, once the rows prove to be a rectangle of ``symbols``."""
    if not rows:
        raise InputError(f"{name} is empty")
    first_line, first_row = rows[0]
    for line, row in rows:
        if rest := row.lstrip(symbols):
            raise InputError(
                f"{name}, line {line}: unknown character {rest[0]!r} "
                f"in column {len(row) - len(rest)} (counting from 0); {legend}"
            )
        if len(row) != len(first_row):
            raise InputError(
                f"{name}, line {line}: the map is ragged; this row has {len(row)} cells "
                f"and the row on line {first_line} has {len(first_row)}"
            )
    codes = "".join(row for _, row in rows).encode("ascii")
    return np.frombuffer(codes, np.uint8).reshape(len(rows), -1)
