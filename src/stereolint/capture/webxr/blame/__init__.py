"""Naming what an app draws differently in the two eyes."""
