"""K-armed bandits, and the environments of all bandits."""
