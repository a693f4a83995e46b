"""Compile a state's methods for a pack: several runs at once, a run to each lane of a vector."""
