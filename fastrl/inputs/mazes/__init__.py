"""Mazes, from a name, text or a file."""
