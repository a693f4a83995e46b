"""Finished runs, in a folder or in memory: the format, its index and its repair."""
