"""Reads a held-out suite into memory from wherever it is kept. No message here names one of its files.

The suite is a set of tests that the change's author must not see. It is a folder, a revision of another git
repository, or a "sealed" file, which is an encrypted archive.
"""

import json
import re
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Literal

from greenproof.inputs.holdout import MAX_SUITE_BYTES, archive, keys
from greenproof.inputs.holdout.locating import Committed, InGit, Location
from greenproof.model.change import Blob, Change, Kind, Tree, inside
from greenproof.model.errors import GitError, UsageError
from greenproof.system import scratch
from greenproof.system.git import Repository

_MAX_SEALED_BYTES = MAX_SUITE_BYTES * 3 // 2  # base64 adds a third
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")  # the `user:token@` of a URL


@dataclass(frozen=True)
class Suite:
    files: Tree
    source: Literal["folder", "git", "sealed"]

    @cached_property
    def sha256(self) -> str:
        listing = sorted((path, blob.oid) for path, blob in self.files.items())
        return sha256(json.dumps(listing).encode()).hexdigest()


def load(location: Location, change: Change, key_file: str | None) -> Suite:
    if isinstance(location, InGit):
        return Suite(_fetch(location), "git")
    name = str(location.path)
    if isinstance(location, Committed):
        blob = change.trusted.get(location.path)
        if blob is None or not blob.regular:
            raise UsageError(
                f"the held-out suite {name} is not a file of the base revision",
                hint="A suite that the change brings could be the author's own. Merge it first, "
                "or pass a copy outside the repository as --holdout.",
            )
        _refuse_large(blob.size, name)
        data = b"".join(blob.chunks())
    elif location.path.is_dir():
        return Suite(archive.read_folder(location.path, "the held-out folder"), "folder")
    else:
        data = read_sealed(location.path)
    return Suite(archive.unpack(keys.decrypt(data, name, key_file, "--holdout-key"), name), "sealed")


def read_sealed(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_SEALED_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read the held-out suite {path}: {error.strerror}") from None
    _refuse_large(len(data), str(path))
    return data


def _refuse_large(size: int, name: str) -> None:
    if size > _MAX_SEALED_BYTES:
        raise UsageError(f"{name} is larger than a sealed suite can be ({MAX_SUITE_BYTES // 2**20} MiB)")


def _fetch(location: InGit) -> Tree:
    shown = _CREDENTIALS.sub("", location.url)
    if not location.revision:
        raise UsageError(
            f"the held-out suite {shown} needs a revision",
            hint="Write it as URL#REVISION, or URL#REVISION:FOLDER.",
        )
    try:
        with (
            scratch.secret() as folder,
            closing(Repository.fetched(location.url, location.revision, folder)) as repository,
        ):
            whole = repository.tree("FETCH_HEAD")
            tree = {path: blob for path, blob in whole.items() if inside(path, location.folder)}
            archive.within_limits((blob.size for blob in tree.values() if blob.regular), shown)
            return {
                path[len(location.folder) :].lstrip("/"): Blob.of(b"".join(blob.chunks()), blob.kind)
                for path, blob in tree.items()
                if blob.kind is not Kind.SUBMODULE and path != location.folder
            }
    except GitError as error:
        reason = " ".join(_CREDENTIALS.sub("", error.message).split()).rstrip(".")
        raise UsageError(
            f"cannot fetch {location.revision} of the held-out suite {shown} ({reason})",
            hint="The revision is a branch, a tag or a full commit id, and git must have access.",
        ) from None
