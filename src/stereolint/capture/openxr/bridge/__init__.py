"""The library that the app loads, and this process's end of the connection to it."""
