"""Tables as bandits: labelled rows, rewards and logs."""
