"""Fits greenproof into a team's day: set-up, agents' hooks, and the files that people and agents write."""
