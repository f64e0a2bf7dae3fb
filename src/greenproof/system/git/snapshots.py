"""Makes the `.git` of a scratch copy in which tests run, since some tests and build tools call git.

It has one commit of the copy's files, with no history, remotes or hooks, and is written by `git fast-import`.
Git runs here only in folders that no run of the tests can reach. A run gets copies of their files.
"""

import os
import re
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from greenproof.model.change import Blob, Kind, Tree
from greenproof.model.errors import CannotCheck
from greenproof.system import process
from greenproof.system.tool_files import IGNORED_IN_COPIES

_BRANCH = "refs/heads/main"
# The head of a commit for `fast-import`. Its time is fixed, and `data 9` gives the length of its message.
_COMMIT = f"commit {_BRANCH}\ncommitter greenproof <greenproof@invalid> 946684800 +0000\ndata 9\nSnapshot\n"
# The files are written as they were committed, so git must not convert them to compare.
_ATTRIBUTES = b"* -text -filter -ident -working-tree-encoding\n"
_SETTINGS = (
    "core.compression=0",  # to store objects as they are, in one pack, is quickest
    "fastimport.unpackLimit=0",
    "core.fsync=none",
    "core.logAllRefUpdates=false",  # a log would name the user
    "core.protectNTFS=false",  # any name that this disk can hold
)
_IMPORT_SECONDS = 600


class Snapshots:
    """`common` holds what all the trees share, which is packed once."""

    def __init__(self, folder: Path, common: Tree) -> None:
        self._folder = folder
        self._common = common
        self._lock = threading.Lock()
        self._store: Path | None = None
        # The number by which `fast-import` knows each common blob, by its id.
        self._marks: dict[str, int] = {}
        self._common_objects: dict[str, Blob] = {}

    def of(self, tree: Tree, ignored: Iterable[str], unwatched: Collection[str]) -> dict[str, Blob]:
        """The files of a `.git`. Its status leaves out the `ignored` patterns and the `unwatched` paths."""
        with self._lock:
            store = self._store or self._pack_common()
        files = {path: blob for path, blob in tree.items() if blob.kind is not Kind.SUBMODULE}
        repository = self._new_repository()
        borrowed = repository / "objects" / "info" / "alternates"
        borrowed.write_bytes(os.fsencode(store / "objects") + b"\n")
        commit = chain([_COMMIT.encode()], *(self._entry(path, blob) for path, blob in files.items()))
        _git(repository, "fast-import", "--quiet", f"--import-marks={store / 'marks'}", stdin=commit)
        _git(repository, "read-tree", _BRANCH)
        if paths := [os.fsencode(path) + b"\0" for path in unwatched if path in files]:
            _git(repository, "update-index", "--assume-unchanged", "-z", "--stdin", stdin=paths)
        borrowed.unlink()
        return {
            **self._common_objects,
            **_files_in(repository, repository),
            "HEAD": Blob.of(f"ref: {_BRANCH}\n".encode()),
            "info/attributes": Blob.of(_ATTRIBUTES),
            "info/exclude": Blob.of(os.fsencode("\n".join([*IGNORED_IN_COPIES, *ignored, ""]))),
        }

    def _pack_common(self) -> Path:
        store = self._new_repository()
        blobs = {blob.oid: blob for blob in self._common.values() if blob.kind is not Kind.SUBMODULE}
        self._marks = {oid: mark for mark, oid in enumerate(blobs, 1)}
        stream = chain.from_iterable(
            chain([b"blob\nmark :%d\n" % self._marks[oid]], _data(blob)) for oid, blob in blobs.items()
        )
        _git(store, "fast-import", "--quiet", "--depth=0", f"--export-marks={store / 'marks'}", stdin=stream)
        self._common_objects = _files_in(store / "objects", store)
        self._store = store
        return store

    def _new_repository(self) -> Path:
        top = Path(tempfile.mkdtemp(prefix="git-", dir=self._folder))
        _git(top / ".git", "init", "--quiet", "--template=")
        return top / ".git"

    def _entry(self, path: str, blob: Blob) -> Iterator[bytes]:
        """The `fast-import` command that adds one file: by its mark, or else with its content."""
        quoted = re.sub(rb'["\\\n]', lambda found: b"\\%03o" % ord(found[0]), os.fsencode(path))
        if blob.oid in self._marks:
            yield b'M %s :%d "%s"\n' % (blob.kind.value.encode(), self._marks[blob.oid], quoted)
        else:
            yield b'M %s inline "%s"\n' % (blob.kind.value.encode(), quoted)
            yield from _data(blob)


def literal_pattern(path: str) -> str:
    """The line of an ignore file that matches one path."""
    return "/" + re.sub(r"[\\*?\[ \n]", "?", path)


def _data(blob: Blob) -> Iterator[bytes]:
    """A file's size and content, as `fast-import` takes them."""
    chunks = blob.chunks()
    start = list(islice(chunks, 2))  # most files are one chunk, and need no second question for their size
    yield b"data %d\n" % (blob.size if len(start) == 2 else sum(map(len, start)))
    yield from chain(start, chunks)
    yield b"\n"


def _files_in(folder: Path, repository: Path) -> dict[str, Blob]:
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(repository).as_posix(): Blob.of(path) for path in files}


def _git(repository: Path, *arguments: str, stdin: Iterable[bytes] = ()) -> None:
    """With none of the user's settings."""
    argv = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *arguments]
    env = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_CEILING_DIRECTORIES": str(repository.parents[1]),
    }
    top = repository.parent
    with (
        tempfile.TemporaryFile(dir=top) as log,
        process.Child(argv, cwd=top, env=env, stdin=process.PIPE, stderr=log) as child,
    ):
        with suppress(BrokenPipeError):  # its exit code says why
            child.stdin.writelines(stdin)
            child.stdin.close()
        if child.wait(_IMPORT_SECONDS) != 0:
            log.seek(0)
            said = log.read(400).decode(errors="replace").strip()
            raise CannotCheck(
                f"the scratch copy's repository could not be made (git {arguments[0]}: {said})",
                hint="If the scratch disk is full, point TMPDIR at a folder with more room.",
            )
