"""Checks on what reaches a kernel from a user's code, where a bad index would corrupt memory."""

import numpy as np

from ..array_types import Floats
from ..compiler.jit import kernel

LARGEST = 1e100  # so that no sum or square of users' numbers overflows


@kernel
def is_index(value: float, count: int) -> bool:
    return 0 <= value < count and value == int(value)


@kernel
def valid_choice(choice: float, count: int) -> int:
    if not is_index(choice, count):
        raise ValueError("the agent chose an arm or action that is out of range or NaN")
    return int(np.int64(np.uint32(choice)))


@kernel
def valid_state(state: float, count: int) -> int:
    if not is_index(state, count):
        raise ValueError("the environment gave a state that is out of range or NaN")
    return int(np.int64(np.uint32(state)))


@kernel
def valid_reward(reward: float) -> float:
    if not abs(reward) <= LARGEST:
        raise ValueError("a reward is NaN, infinite or beyond 1e100")
    return 1.0 * reward


@kernel
def valid_index(value: float, count: int) -> int:
    if not is_index(value, count):
        raise ValueError("an arm, state, action or step is out of range")
    return int(np.int64(np.uint32(value)))


@kernel
def valid_number(value: float) -> float:
    if not abs(value) <= LARGEST:
        raise ValueError("a parameter or value is NaN, infinite or beyond 1e100")
    return 1.0 * value


@kernel
def require_context(x: Floats, features: int) -> None:
    if len(x) != features:
        raise ValueError("a context has the wrong number of features")
    valid = True
    for i in range(features):
        valid &= abs(x[i]) <= LARGEST
    if not valid:
        raise ValueError("a context holds a value that is NaN, infinite or beyond 1e100")
