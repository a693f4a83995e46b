"""The two papers' claims, and what their experiments say of each."""
