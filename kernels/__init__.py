"""Compiled code: numbers and flat arrays in, arrays filled."""
