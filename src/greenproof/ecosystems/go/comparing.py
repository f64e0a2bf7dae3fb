"""Comparing two sides of a Go module."""

from greenproof.ecosystems.comparing import Comparing


class _Go(Comparing):
    project_files = ("go.mod",)
    lock_files = ("go.sum",)


COMPARING = _Go()
