"""What the frames behind a pair say of how far away things are."""
