"""The sources that only watch while someone else plays: a window, and a Quest."""
