"""Which of a report's notes are in sight, and which are folded away."""

from collections.abc import Sequence

WINNERS = "Winners"  # begins each note that names a tuning's winners
_MOST_OTHERS = 8


def fold(notes: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those in sight, and the rest. Winners are a tuning's answer, so they are never folded."""
    folded = [note for note in notes if not note.startswith(WINNERS)][_MOST_OTHERS:]
    hidden = set(folded)
    return [note for note in notes if note not in hidden], folded
