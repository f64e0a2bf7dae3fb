"""Rules on what a change does to settings, hooks and CI."""
