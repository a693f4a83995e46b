"""Results as people read them: in the terminal, a page and CSV tables."""
