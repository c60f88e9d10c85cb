"""Laying the twin's pictures on each other, and finding the patches in which they differ."""
