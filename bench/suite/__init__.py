"""The workloads, and the asv benchmarks over them. It imports nothing from the rest of bench."""
