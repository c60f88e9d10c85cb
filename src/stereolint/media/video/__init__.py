"""Reading a video as pairs, and writing it again."""
