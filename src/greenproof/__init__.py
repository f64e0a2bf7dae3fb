"""Tells you whether a green build means anything. The names below are the public API."""

from greenproof.model.version import __version__

TYPE_CHECKING = False  # an agent's hook starts here, and has no time to import typing
if TYPE_CHECKING:
    from greenproof.inputs.sources import Files, Folders, Patch, Revisions
    from greenproof.model.errors import GreenproofError
    from greenproof.model.record import Finding, Level, Record, Verdict
    from greenproof.pipeline import check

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

    if name in __all__:
        for module in ("model.errors", "model.record", "inputs.sources", "pipeline"):
            if found := getattr(import_module(f"greenproof.{module}"), name, None):
                return found
    raise AttributeError(f"module 'greenproof' has no attribute {name!r}")
