"""Measuring any method on labelled folders."""
