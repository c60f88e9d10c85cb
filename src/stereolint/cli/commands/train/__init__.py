"""`stereolint train` and `stereolint reproduce`."""
