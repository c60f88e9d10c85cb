"""The exit statuses, besides 0."""

FAULT_STATUS = 1
ERROR_STATUS = 2
INTERRUPTED_STATUS = 130
