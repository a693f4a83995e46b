"""The papers' experiments, as sweep files. The first line of each says what it is."""

from pathlib import Path


def files() -> dict[str, Path]:
    """Each preset's file, by name."""
    return dict(sorted((path.stem, path) for path in Path(__file__).parent.glob("*.toml")))
