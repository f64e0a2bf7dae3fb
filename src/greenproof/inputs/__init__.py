"""Reads what a check is given: revisions, patches and folders, the ticket, and held-out suites."""
