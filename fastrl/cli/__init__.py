"""The fastrl command."""
