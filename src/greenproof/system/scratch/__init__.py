"""Temporary folders, scratch copies that can be made to hold any tree, and careful work on files."""

from greenproof.system.scratch.copies import Copy, is_storable, names_in
from greenproof.system.scratch.files import open_result, remove, renew, write_atomically
from greenproof.system.scratch.folders import is_full, secret, sweep, temporary

__all__ = [
    "Copy",
    "is_full",
    "is_storable",
    "names_in",
    "open_result",
    "remove",
    "renew",
    "secret",
    "sweep",
    "temporary",
    "write_atomically",
]
