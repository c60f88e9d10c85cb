"""Windows: a named pipe for this user alone, and a job that holds the app's processes."""
