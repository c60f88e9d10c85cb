"""The recipe of the default detector's two networks."""
