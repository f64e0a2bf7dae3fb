"""Tells you whether a green build means anything. The names below are the public API."""

from greenproof.version import __version__

TYPE_CHECKING = False  # an agent's hook starts here, and has no time to import typing
if TYPE_CHECKING:
    from greenproof.errors import GreenproofError
    from greenproof.pipeline import check
    from greenproof.record import Finding, Level, Record, Verdict
    from greenproof.sources import Files, Folders, Patch, Revisions

__all__ = [
    "Files",
    "Finding",
    "Folders",
    "GreenproofError",
    "Level",
    "Patch",
    "Record",
    "Revisions",
    "Verdict",
    "__version__",
    "check",
]


def __getattr__(name: str) -> object:
    # Imported on first use, so that a command pays only for what it needs.
    from importlib import import_module

    for module in ("errors", "record", "sources", "pipeline") if name in __all__ else ():
        if found := getattr(import_module(f"greenproof.{module}"), name, None):
            return found
    raise AttributeError(f"module 'greenproof' has no attribute {name!r}")
