"""Faults of one whole eye of the twin. Each is undone if it can be, so that it hides no other."""
