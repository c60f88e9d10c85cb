"""Actions, and the two controllers that the agent holds."""
