"""A run's id: its environment's key + its agent's key + a multiple of its seed, modulo 2^63.

A sum can be taken for a million runs at once, and undone to find a stored run's settings.
"""

import hashlib
from typing import Any

import numpy as np

from ..kernels.array_types import Ints
from ..settings.problems import Horizon

_MASK = 2**63 - 1
_STRIDE = 0x1E3779B97F4A7C15  # odd, so that different seeds give different ids


def agent_key(identity: str, copy: int) -> int:
    return _hash(f"agent {identity} {copy}".encode())


def environment_key(identity: str, copy: int, horizon: Horizon) -> int:
    points = horizon.points.astype("<i8").tobytes()
    return _hash(f"environment {identity} {copy} {horizon.unit} ".encode() + points)


def setting_keys(environments: Any, agents: Any) -> Ints:
    keys: Ints = np.add(environments, agents, dtype=np.int64) & _MASK
    return keys


def run_ids(settings: Ints, seeds: Ints) -> Ints:
    return (settings + seeds * _STRIDE) & _MASK


def settings_of(runs: Ints, seeds: Ints) -> Ints:
    return (runs - seeds * _STRIDE) & _MASK


class Finder:
    """Finds values in an array of distinct integers."""

    def __init__(self, known: Ints) -> None:
        self._order = np.argsort(known)
        self._sorted = known[self._order]

    def __call__(self, values: Ints) -> Ints:
        """Each value's position in the array, or -1."""
        nearest = np.searchsorted(self._sorted, values).clip(max=len(self._sorted) - 1)
        return np.where(self._sorted[nearest] == values, self._order[nearest], -1)


def _hash(content: bytes) -> int:
    return int.from_bytes(hashlib.sha256(content).digest()[:8]) & _MASK
