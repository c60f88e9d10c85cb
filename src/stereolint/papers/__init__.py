"""The two papers as published, each with its own training and study. Needs the `train` extra."""
