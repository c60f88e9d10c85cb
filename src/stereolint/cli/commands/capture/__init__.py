"""`stereolint capture webxr|openxr|window|quest`."""
