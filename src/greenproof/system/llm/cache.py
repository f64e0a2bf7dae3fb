"""Remembers replies in the user's cache folder, which the sandbox does not show."""

import contextlib
import hashlib
import json
import os
import tempfile
import time
from functools import cache
from pathlib import Path

import msgspec

from greenproof.system.places import cache_folder

_KEPT_SECONDS = 30 * 24 * 3600


class Reply(msgspec.Struct, frozen=True):
    text: str
    input_tokens: int
    output_tokens: int
    cached: bool = False


def file_for(*request: object) -> Path:
    folder = cache_folder() / "replies-1"
    return folder / f"{hashlib.sha256(json.dumps(request).encode()).hexdigest()}.json"


def recall(file: Path) -> Reply | None:
    try:
        return msgspec.structs.replace(msgspec.json.decode(file.read_bytes(), type=Reply), cached=True)
    except (OSError, ValueError, msgspec.DecodeError, RecursionError):  # a cache that cannot be read is empty
        return None


def keep(file: Path, reply: Reply) -> None:
    with contextlib.suppress(OSError):  # a read-only home folder only costs tokens
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        _sweep(file.parent)
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            draft.write(msgspec.json.encode(reply))
        os.replace(draft.name, file)


@cache
def _sweep(folder: Path) -> None:
    for entry in folder.iterdir():
        with contextlib.suppress(OSError):  # another process may be sweeping too
            if entry.stat().st_mtime < time.time() - _KEPT_SECONDS:
                entry.unlink()
