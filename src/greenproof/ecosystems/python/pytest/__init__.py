"""pytest, which also runs unittest suites and doctests."""
