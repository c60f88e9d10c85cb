"""Taking pairs from a running app. Each source is a generator of `Shot`s, which `recording.record` saves and judges."""
