"""Runs of a project's tests on any mix of base and head: lazy, remembered, and shared by the checks."""
