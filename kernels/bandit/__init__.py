"""Bandit agents, their environments and their driver."""
