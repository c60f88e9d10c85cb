"""Measured looks at what is too fine for the network's cells: words, and small patches of a stray colour."""
