"""What every kernel builds on."""
