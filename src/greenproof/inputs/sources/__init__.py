"""The places that a change can come from, each read into a `Change`.

A `Change` holds the files before it (base) and after it (head), and the "trusted" files, from which
greenproof's own settings are read. Each is a `Tree`, which maps paths to contents (`Blob`s).
"""

import os
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import KW_ONLY, dataclass
from pathlib import Path, PurePosixPath

from greenproof.inputs.sources import disk, repository
from greenproof.model.change import Blob, Change, Checkout, Tree
from greenproof.model.errors import UsageError

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Revisions:
    """From the merge base of `base` to `head`, in the git repository around `repository`.

    `base` defaults to the pull request's target in CI, else to the default branch. `head` defaults
    to the working tree, untracked files included.
    """

    repository: StrPath = "."
    _: KW_ONLY
    base: str | None = None
    head: str | None = None


@dataclass(frozen=True)
class Patch:
    """A unified diff, applied to `base` in the git repository around `repository`."""

    diff: str | bytes
    _: KW_ONLY
    repository: StrPath = "."
    base: str = "HEAD"


@dataclass(frozen=True)
class Folders:
    """Two folders, before and after."""

    base: StrPath
    head: StrPath


@dataclass(frozen=True)
class Files:
    """Two whole trees in memory, each mapping relative paths to contents."""

    base: Mapping[str, str | bytes]
    head: Mapping[str, str | bytes]


Source = Revisions | Patch | Folders | Files


def read(source: Source, stack: ExitStack, scratch: Path) -> Change:
    """The change's blobs can be read until `stack` closes. `scratch` is a folder for private use."""
    try:
        match source:
            case Revisions():
                reader = repository.Reader(Path(source.repository), stack, scratch)
                return reader.revisions(source.base, source.head)
            case Patch():
                reader = repository.Reader(Path(source.repository), stack, scratch)
                return reader.patch(source.base, _patch_bytes(source.diff))
            case Folders():
                base, _ = disk.read_folder(Path(source.base))
                head, ignored = disk.read_folder(Path(source.head))
                checkout = Checkout(Path(source.head).resolve(), list_ignored=lambda: ignored)
                return Change("folders", base, head, trusted=base, checkout=checkout)
            case Files():
                files = _in_memory(source.base)
                return Change("files", files, _in_memory(source.head), trusted=files)
    except OSError as error:
        raise UsageError(f"cannot read the change: {error}") from error
    raise UsageError(f"change={source!r} must be a Revisions, Patch, Folders or Files")


def _patch_bytes(diff: str | bytes) -> bytes:
    data = _as_bytes(diff)
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) or b"\0" in data[:2]:
        raise UsageError(
            "the patch is in UTF-16, as PowerShell's `>` writes it",
            hint="Write it with `git diff --output=FILE`, which keeps each file's own bytes.",
        )
    return data


def _as_bytes(content: str | bytes) -> bytes:
    return content.encode(errors="surrogateescape") if isinstance(content, str) else content


def _in_memory(files: Mapping[str, str | bytes]) -> Tree:
    tree = {}
    for name, content in files.items():
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or not path.parts or "\0" in str(path):
            raise UsageError(f"{name!r} must be a relative path inside the project")
        if not isinstance(content, str | bytes):
            raise UsageError(f"the content of {name!r} must be str or bytes, not {type(content).__name__}")
        tree[str(path)] = Blob.of(_as_bytes(content))
    return tree
