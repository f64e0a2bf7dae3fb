"""Tells where the modules that this process has imported came from."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sys

from greenproof_job import JOB, ROOT, SCRATCH, relative


def module_files() -> dict[str, str]:
    """The file of each imported module that has one. `vars` does not wake a module that loads lazily."""
    files = {}
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if type(module) is type(sys) else None
        if file and isinstance(file, str):
            files[name] = file
    return files


def library_files() -> dict[str, str]:
    """The same, for the modules that came from outside the scratch copy."""
    return {name: file for name, file in module_files().items() if not file.startswith(SCRATCH)}


def libraries_digest() -> str:
    """It changes when Python does, or any library that was imported."""
    digest = hashlib.sha256(sys.version.encode())
    for file in sorted(set(library_files().values())):
        with contextlib.suppress(OSError):
            status = os.stat(file)
            digest.update(ascii((file, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()


def foreign_modules() -> dict[str, str]:
    """The changed modules that were imported from outside the scratch copy, each with its file."""
    # Where the sandbox lays the copy over the user's tree, a path in that tree is the copy too.
    original = os.environ.get("GREENPROOF_ORIGINAL", ROOT) if JOB["covered"] else ROOT
    foreign = {}
    for name in JOB["modules"]:
        file = getattr(sys.modules.get(name), "__file__", None)
        if file and os.path.isabs(relative(file)):
            is_the_copy = file.startswith(original + os.sep) and "-packages" not in file
            if not is_the_copy:
                foreign[name] = file
    return foreign
