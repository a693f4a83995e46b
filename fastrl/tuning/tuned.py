"""What a tuning leaves: the confirmation's results, with the search's beside them."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError
from ..reports import notes
from ..results import Results

if TYPE_CHECKING:
    import pandas as pd

    from ..storage.stored import Stored

BUDGET, CONFIRM = 3000, 100
SEARCH_FOLDER = "search"
BEST_FILE = "best.toml"
# A confirmation's text ends with a line of its options, and its notes begin with these.
COMMAND = "# fastrl tune "
WINNERS = notes.WINNERS
AT_THE_EDGE = "At the edge: "


class TunedResults(Results):
    """Each agent's winner, on seeds that the search never used.

    An agent has its block's name in every environment, whichever setting won there.
    """

    def __init__(self, stored: Stored, search: Results | None = None) -> None:
        super().__init__(stored)
        self._search = search

    @property
    def search(self) -> Results:
        """The search's runs. Their means flatter the winners, which they chose."""
        if self._search is None:
            assert self.folder is not None
            self._search = load(self.folder / SEARCH_FOLDER)
        return self._search

    @functools.cached_property
    def winners(self) -> pd.DataFrame:
        """A row per environment and agent, with the parameters that were searched."""
        setting = ["environment", "agent"]
        schema = self.search.stored.schema
        searched: dict[str, set[str | None]] = {}  # the blocks that varied each column
        for axis in schema.axes:
            searched.setdefault(axis.parameter, set()).add(axis.block)
        for number, word in schema.word_columns.items():
            either = searched.get(number, set()) | searched.get(word, set())
            searched[number] = searched[word] = either
        table = self.runs.drop_duplicates(setting, ignore_index=True)
        values = {
            name: table[name].where(table["agent"].isin(searched.get(name, ())))
            for name in self.stored.schema.parameters
        }
        return table[setting].assign(**{k: v for k, v in values.items() if v.notna().any()})

    @property
    def edges(self) -> list[str]:
        """A sentence for each agent that won at the edge of a range."""
        return [note for note in self.info.notes if note.startswith(AT_THE_EDGE)]


def load(folder: Path, everything: bool = False) -> Results:
    """A folder's results, which are `TunedResults` if its latest sweep is a confirmation."""
    from ..storage.folder import read_folder
    from ..storage.stored import Stored

    search = folder / SEARCH_FOLDER
    try:
        stored = Stored(read_folder(folder, everything))
    except InputError:
        if (search / "sweeps").is_dir() and not (folder / "runs").exists():
            advice = f"run `fastrl tune` again to go on, or read its search in {search}"
            raise InputError(f"the tuning in {folder} has no winners yet; {advice}") from None
        raise
    is_tuned = not everything and stored.info.text.rpartition("\n")[2].startswith(COMMAND)
    return TunedResults(stored) if is_tuned and search.is_dir() else Results(stored)
