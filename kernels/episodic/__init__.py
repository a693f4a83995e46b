"""Agents that learn over episodes, and their environments."""
