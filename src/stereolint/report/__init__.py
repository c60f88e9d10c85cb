"""Results for people and programs: terminal, JSON, JUnit and HTML. Each writer takes an iterable of results."""
