"""Values as short pieces of text, for messages, names and labels."""

from pathlib import Path
from typing import Any


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def printable(name: object, width: int | None = None) -> str:
    """A name without control characters, shortened in the middle if it is over ``width``."""
    text = "".join(c if c.isprintable() or c == "\u3000" else " " for c in str(name))
    if width is None or len(text) <= width:
        return text
    head = width // 3
    return f"{text[:head]}…{text[head + 1 - width :]}"


def as_text(value: Any) -> str:
    """A short, readable form of a value, for names and text columns."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, Path):
        return value.name
    if isinstance(value, tuple):
        return f"[{', '.join(map(as_text, value))}]"
    if hasattr(value, "shape"):
        return "x".join(map(str, value.shape)) + " table"
    return str(getattr(value, "__name__", value))
