"""Runs on the kernels: set up, advanced in slices, and turned into measures."""

from .families import footprint, measures, needs_trial, prepare, totals
from .simulation import Finished, Simulation, learned_weights

__all__ = [
    "Finished",
    "Simulation",
    "footprint",
    "learned_weights",
    "measures",
    "needs_trial",
    "prepare",
    "totals",
]
