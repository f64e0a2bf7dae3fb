"""Rules on what a change does to tests and their data."""
