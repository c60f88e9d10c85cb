"""Finding the two eyes in a screenshot."""
