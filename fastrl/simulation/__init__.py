"""Runs on the kernels: set up, advanced in slices, and turned into measures."""

from .families import curves, footprint, needs_trial, prepare, totals
from .simulation import Finished, Simulation, repeated

__all__ = [
    "Finished",
    "Simulation",
    "curves",
    "footprint",
    "needs_trial",
    "prepare",
    "repeated",
    "totals",
]
