"""One file a check. Each takes a `Subject` and gives its candidate findings."""
