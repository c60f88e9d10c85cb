"""How a pair looks on a display: the limits of comfort, and a score with its reasons."""
