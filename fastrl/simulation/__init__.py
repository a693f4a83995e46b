"""Runs on the kernels."""
