"""A search for each agent's best setting, and its confirmation on fresh seeds."""
