"""Finding the frames in which one eye runs behind the other."""
