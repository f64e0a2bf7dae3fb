"""Writes the few files that greenproof keeps in a user's repository."""

import os
import shutil
from pathlib import Path

from greenproof.errors import UsageError


def inside(root: Path, path: str) -> Path:
    """Where `path` really is. A link is followed, as from CLAUDE.md to AGENTS.md, but not out of `root`."""
    real = (root / path).resolve()
    if not real.is_relative_to(root) or ".git" in real.relative_to(root).parts:
        raise UsageError(f"{path} is a link that leads out of the repository's files")
    return real


def write_inside(root: Path, path: str, text: str) -> None:
    """Atomically, byte for byte, and with the mode that the file had."""
    real = inside(root, path)
    draft = real.with_name(f".{real.name}.{os.getpid()}")
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(text.encode(errors="surrogateescape"))
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()
