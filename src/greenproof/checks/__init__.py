"""The checks. Each takes the shared context and returns what it found; none decides or prints."""
