"""Fast parameter sweeps of reinforcement learners and bandits."""
