"""The agents' settings."""
