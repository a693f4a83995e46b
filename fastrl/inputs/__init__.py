"""Users' files and tables, read and checked into plain arrays."""
