"""Arrays, choices and random draws, for every kernel."""
