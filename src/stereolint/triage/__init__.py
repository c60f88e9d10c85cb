"""Which findings count: a project's settings, and the findings that it has accepted."""
