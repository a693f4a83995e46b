"""Users' own classes and live agents, fitted to the kernels with checks."""
