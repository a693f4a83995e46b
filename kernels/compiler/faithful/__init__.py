"""Compile users' functions so that they do what Python would, or refuse them with their line."""
