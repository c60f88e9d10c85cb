"""The recipes that make every shipped weight, and the plumbing that they share. Needs the `train` extra."""
