"""One colour for each agent, the same in every panel and figure of a sweep."""

from collections import Counter
from collections.abc import Iterable

import pandas as pd

from ..analysis import shape
from ..storage.schema import Schema
from .style import COLOURS, DASHES


def colours(settings: pd.DataFrame, schema: Schema) -> dict[str, "pd.Series[str]"]:
    """Each setting's ``colour`` and ``block_colour``, which depend on the sweep alone.

    A setting has its block's, unless there are few enough for each to have its own.
    """
    agents = pd.DataFrame({"agent": list(schema.agents)})
    blocks = shape.algorithms(agents, schema)
    of_block = own = pd.Series(pd.factorize(blocks)[0], agents.index)
    if len(agents) <= len(COLOURS):
        is_later = blocks.duplicated()
        own = of_block.mask(is_later, of_block.max() + is_later.cumsum())
    position = pd.Index(agents["agent"]).get_indexer(pd.Index(settings["agent"].astype(str)))
    cycle = pd.Index(COLOURS)
    return {
        name: pd.Series(cycle[numbers.to_numpy()[position] % len(cycle)], settings.index)
        for name, numbers in (("colour", own), ("block_colour", of_block))
    }


def repeats(colours: Iterable[str]) -> list[int]:
    """How many lines before each have its colour: its place in ``DASHES`` and ``MARKERS``."""
    seen: Counter[str] = Counter()
    places = []
    for colour in colours:
        places.append(seen[colour] % len(DASHES))
        seen[colour] += 1
    return places
