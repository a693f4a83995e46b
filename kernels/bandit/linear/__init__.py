"""Contextual bandits with a linear model for each arm."""
