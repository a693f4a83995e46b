"""Runs on the kernels: set up, advanced in slices, and turned into measures."""

from .families import curves, footprint, needs_trial, prepare, totals
from .simulation import Finished, Simulation, learned_weights

__all__ = [
    "Finished",
    "Simulation",
    "curves",
    "footprint",
    "learned_weights",
    "needs_trial",
    "prepare",
    "totals",
]
