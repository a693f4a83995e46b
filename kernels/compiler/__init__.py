"""From plain classes and functions to machine code. Only this imports Numba and llvmlite."""
