"""The environments' settings."""
