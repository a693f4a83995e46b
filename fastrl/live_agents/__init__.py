"""One agent in the caller's own loop, and its file."""
