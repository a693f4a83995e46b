"""The papers' experiments, as sweep files."""
