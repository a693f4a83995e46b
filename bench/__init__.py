"""Benchmarks: ``python -m bench.compare`` races the peers, and asv runs ``suite``."""
