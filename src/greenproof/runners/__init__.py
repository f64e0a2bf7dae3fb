"""One module per test framework, and the workspace in which they all run."""
