"""What agents and environments are declared with: parameters, problems, identity and measures."""

from .base import Agent, Environment, Settings

__all__ = ["Agent", "Environment", "Settings"]
