"""Writes the few files that greenproof keeps in a user's repository."""

from pathlib import Path

from greenproof.model.errors import UsageError
from greenproof.system import scratch


def inside(root: Path, path: str) -> Path:
    """Where `path` really is. A link is followed, as from CLAUDE.md to AGENTS.md, but not out of `root`."""
    real = (root / path).resolve()
    if not real.is_relative_to(root) or ".git" in real.relative_to(root).parts:
        raise UsageError(f"{path} is a link that leads out of the repository's files")
    return real


def write_inside(root: Path, path: str, text: str) -> None:
    """Atomically, byte for byte, and with the mode that the file had."""
    real = inside(root, path)
    try:
        real.parent.mkdir(parents=True, exist_ok=True)
        scratch.write_atomically(real, text.encode(errors="surrogateescape"))
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
