"""Getting a plan's missing runs simulated, on threads or on a cluster."""
