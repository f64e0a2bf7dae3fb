"""Everything that greenproof asks of git. Only a fetch writes to the user's repository, and only objects.

Trees are compared blob by blob: `git diff` and `git archive` obey `.gitattributes`, which the
change under check controls.
"""

import os
import re
import threading
from collections.abc import Generator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

from greenproof.model.change import CHUNK_BYTES, Blob, Kind
from greenproof.model.errors import GitError
from greenproof.system import process
from greenproof.system.git.trees import KINDS, GitTree

# A git hook sets these for its own repository; they would misdirect calls into submodules.
_HOOK_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX")
_SMALL_BYTES, _KEPT_BYTES = 2**18, 2**23  # of one object that is kept once read, and of them all
_GIT = ("git", "-c", "core.fsmonitor=false", "-c", "core.splitIndex=false")


class Commit(NamedTuple):
    """A commit, with all that it claims about its making. People are "name <address>"."""

    oid: str
    parents: list[str]
    author: str
    committer: str
    written: int  # seconds since the epoch
    committed: int
    subject: str
    trailers: list[tuple[str, str]]  # keys in lower case

    @property
    def authors(self) -> list[str]:
        return [self.author, *(value for key, value in self.trailers if key == "co-authored-by" and value)]


class Repository:
    """A repository with its top folder at `root`. It is also the store of its own blobs."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._env = {name: value for name, value in os.environ.items() if name not in _HOOK_VARIABLES}
        self._env.update(GIT_OPTIONAL_LOCKS="0", GIT_NO_REPLACE_OBJECTS="1", GIT_TERMINAL_PROMPT="0")
        self._readers: dict[str, process.Child] = {}
        self._lock = threading.RLock()
        self._kept: dict[str, bytes] = {}
        self._kept_bytes = 0
        self._last_tree: dict[str, GitTree] = {}  # with what is read of it, for patches to one base
        self._indexes: dict[str, bytes] = {}  # by commit, for patches to start from

    @classmethod
    def around(cls, folder: Path) -> Self:
        if not folder.is_dir():
            raise GitError(f"{folder} is not a folder")
        try:
            top = cls(folder)._git("rev-parse", "--show-toplevel")
        except GitError as error:
            raise GitError(
                f"cannot read a git repository at {folder} ({error.message})",
                hint="Run greenproof in a clone, compare two folders with --base-dir and --head-dir, "
                "or try `greenproof demo`.",
            ) from None
        return cls(Path(os.fsdecode(top.removesuffix(b"\n"))).resolve())

    @classmethod
    def fetched(cls, url: str, revision: str, folder: Path) -> Self:
        """A new bare repository in the empty `folder`, with one revision of another as FETCH_HEAD."""
        repository = cls(folder)
        repository._git("init", "--quiet", "--bare", "--template=")
        repository._git("fetch", "--quiet", "--depth=1", "--no-tags", "--end-of-options", url, revision)
        return repository

    @classmethod
    def created(cls, folder: Path) -> Self:
        """A new repository in the empty `folder`, for `mirror` to fill. No file is ever checked out."""
        repository = cls(folder)
        repository._git("init", "--quiet", "--template=")
        repository._git("symbolic-ref", "HEAD", "refs/upstream")
        return repository

    def mirror(self, url: str) -> None:
        """Takes the branches, tags and HEAD of another repository. Only for one that `created` made."""
        self._git(
            *("fetch", "--quiet", "--prune", "--update-head-ok", "--update-shallow", "--no-write-fetch-head"),
            *("--no-auto-gc", "--end-of-options", url),
            *("+HEAD:refs/upstream", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"),
        )

    def close(self) -> None:
        while self._readers:
            self._readers.popitem()[1].stop(descendants=False)

    def _git(self, *args: str, stdin: bytes = b"", allow: int = 0, **env: str) -> bytes:
        try:
            done = process.capture([*_GIT, *args], cwd=self.root, env=self._env | env, stdin=stdin)
        except FileNotFoundError:
            raise GitError("git is not installed, or not on PATH") from None
        if done.returncode not in (0, allow):
            said = (done.stderr or done.stdout).decode(errors="replace").strip()
            raise GitError(f"git {args[0]}: {said[:600]}")
        return done.stdout

    def _word(self, *args: str) -> str | None:
        return os.fsdecode(self._git(*args, allow=1)).strip() or None

    def _paths(self, *args: str) -> list[str]:
        return [os.fsdecode(path) for path in self._git(*args, "-z").split(b"\0") if path]

    def commit(self, revision: str) -> str | None:
        try:
            return self._word(
                "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
            )
        except GitError:  # some unknown names, such as a missing reflog entry, are fatal to git
            return None

    def merge_base(self, one: str, other: str) -> str | None:
        return self._word("merge-base", one, other)

    def remote_default_branch(self) -> str | None:
        return self._word("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")

    def setting(self, name: str) -> str | None:
        return self._word("config", "--get", name)

    def log(self, *selection: str, paths: Sequence[str] = ()) -> list[Commit]:
        """Newest first. `selection` is git's: options that we chose, and commit ids."""
        shape = "%H %at %ct %P%n%an <%ae>%n%cn <%ce>%n%s%n%(trailers:only,unfold)"
        listed = self._git(
            "log",
            "-z",
            "--no-show-signature",
            "--encoding=UTF-8",
            f"--format={shape}",
            *selection,
            "--",
            *paths,
        )
        commits = []
        for entry in listed.decode(errors="replace").split("\0")[:-1]:
            numbers, author, committer, subject, *lines = entry.split("\n")
            oid, written, committed, *parents = numbers.rstrip().split(" ") + [""] * 2
            pairs = (line.partition(":") for line in lines if line)
            trailers = [(key.lower(), value.strip()) for key, _, value in pairs]
            times = int(written or 0), int(committed or 0)
            commits.append(
                Commit(oid, list(filter(None, parents)), author, committer, *times, subject, trailers)
            )
        return commits

    def made_here(self) -> set[str]:
        """The recent commits that were made in this working tree, not fetched."""
        lines = self._git("reflog", "-n", "1000", "--format=%H %gs").decode(errors="replace").split("\n")
        return {line.split()[0] for line in lines if line.partition(" ")[2].startswith("commit")}

    def staged(self) -> bytes:
        """The patch that a commit would make now. `git commit -a` names an index of its own."""
        index = {name: os.environ[name] for name in ("GIT_INDEX_FILE",) if name in os.environ}
        return self._git("diff-index", "--cached", "--binary", "--patch", "HEAD", allow=0, stdin=b"", **index)

    def fetch(self, commit: str, server: str, header: str) -> None:
        """Adds objects only, and no ref. `header` is sent to `server` alone."""
        self._git(
            *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc"),
            *("--no-recurse-submodules", "origin", commit),
            GIT_CONFIG_COUNT="2",
            GIT_CONFIG_KEY_0=f"http.{server}/.extraheader",
            GIT_CONFIG_VALUE_0="",  # drops a header that the checkout left behind
            GIT_CONFIG_KEY_1=f"http.{server}/.extraheader",
            GIT_CONFIG_VALUE_1=header,
        )

    @cached_property
    def shallow(self) -> bool:
        return self._word("rev-parse", "--is-shallow-repository") == "true"

    def tree(self, treeish: str) -> GitTree:
        if tree := self._last_tree.get(treeish):
            return tree
        with self._lock:
            reader, size, oid = self._ask("--batch", f"{treeish}^{{tree}}")
            reader.stdout.read(size + 1)
        tree = GitTree(self, oid)
        if len(treeish) == len(oid) and re.fullmatch("[0-9a-f]+", treeish):
            self._last_tree = {treeish: tree}
        return tree

    def names(self, tree: str) -> list[str]:
        return os.fsdecode(self._git("ls-tree", "-r", "-z", "--full-tree", "--name-only", tree)).split("\0")[
            :-1
        ]

    def indexed(self, commit: str) -> dict[str, Blob | None]:
        """Where the index differs from a commit. None is a file that is gone, or in conflict."""
        listed = self._git("diff-index", "--cached", "--no-renames", "--ignore-submodules=none", "-z", commit)
        return {
            os.fsdecode(path): Blob(KINDS.get(mode, Kind.FILE), oid.decode(), self)
            if oid.strip(b"0")
            else None
            for mode, oid, path in re.findall(rb":\d+ (\d+) \w+ (\w+) \w+\0([^\0]+)\0", listed)
        }

    def unwatched(self) -> dict[str, bool]:
        """Files in conflict, or that git was told not to look at; True for those left off the disk."""
        entries = re.findall(rb"\0([^H\0]) ([^\0]+)", b"\0" + self._git("ls-files", "-v", "-z"))
        return {os.fsdecode(path): tag in b"Ss" for tag, path in entries}

    def touched(self) -> list[str]:
        """Tracked files that may differ from the index, judged by size and time."""
        return self._paths("diff-files", "--name-only", "--ignore-submodules=none")

    def tracked(self) -> list[str]:
        return self._paths("ls-files")

    def untracked(self) -> list[str]:
        return self._paths("ls-files", "--others", "--exclude-standard")

    def ignored(self) -> list[str]:
        """A folder that is ignored whole is one entry."""
        listed = self._paths("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        return [path.rstrip("/") for path in listed]

    def lfs_store(self) -> Path:
        """The folder in which Git LFS keeps the content that it has."""
        shared = os.fsdecode(self._git("rev-parse", "--git-common-dir").removesuffix(b"\n"))
        return self.root / shared / (self.setting("lfs.storage") or "lfs") / "objects"

    def write_objects_to(self, folder: Path) -> None:
        """Send new objects to `folder`, as `patched` and `merged` require."""
        if self._env.get("GIT_OBJECT_DIRECTORY") == str(folder):
            return
        theirs = os.fsdecode(self._git("rev-parse", "--git-path", "objects").removesuffix(b"\n"))
        (folder / "info").mkdir(parents=True)
        (folder / "info" / "alternates").write_bytes(os.fsencode(self.root / theirs) + b"\n")
        self._env["GIT_OBJECT_DIRECTORY"] = str(folder)
        self.close()

    def patched(self, commit: str, patch: bytes, strip: int) -> GitTree:
        index = str(Path(self._env["GIT_OBJECT_DIRECTORY"], "index"))
        if commit in self._indexes:
            Path(index).unlink()  # to overwrite a file makes some disks wait
            Path(index).write_bytes(self._indexes[commit])
        else:
            self._git("read-tree", commit, GIT_INDEX_FILE=index)
            self._indexes = {commit: Path(index).read_bytes()}
        self._git(
            "apply", "--cached", "--whitespace=nowarn", f"-p{strip}", "-", stdin=patch, GIT_INDEX_FILE=index
        )
        return self.tree(self._git("write-tree", GIT_INDEX_FILE=index).decode().strip())

    def merged(self, target: str, head: str) -> GitTree:
        assert "GIT_OBJECT_DIRECTORY" in self._env
        return self.tree(self._git("merge-tree", "--write-tree", target, head).decode().strip())

    def _ask(self, mode: str, oid: str) -> tuple[process.Child, int, str]:
        if mode not in self._readers:
            self._readers[mode] = process.Child(
                [*_GIT, "cat-file", mode],
                cwd=self.root,
                env=self._env,
                stdin=process.PIPE,
                stdout=process.PIPE,
            )
        reader = self._readers[mode]
        reader.stdin.write(f"{oid}\n".encode())
        reader.stdin.flush()
        header = reader.stdout.readline().split()
        if len(header) != 3:
            raise GitError(f"object {oid} is missing from the repository", hint="Fetch it, or clone again.")
        return reader, int(header[2]), header[0].decode()

    def size(self, oid: str) -> int:
        with self._lock:
            return self._ask("--batch-check", oid)[1]

    def chunks(self, oid: str) -> Generator[bytes, None, None]:
        with self._lock:
            if (content := self._kept.get(oid)) is None:
                reader, left, _ = self._ask("--batch", oid)
                if left > _SMALL_BYTES:
                    yield from self._streamed(reader, left, oid)
                    return
                content = b"".join(self._streamed(reader, left, oid))
                self._keep(oid, content)
        if content:
            yield content

    def _keep(self, oid: str, content: bytes) -> None:
        """Neighbouring changes read mostly the same folders and tests."""
        if self._kept_bytes > _KEPT_BYTES:
            self._kept, self._kept_bytes = {}, 0
        self._kept[oid] = content
        self._kept_bytes += len(content)

    def _streamed(self, reader: process.Child, left: int, oid: str) -> Generator[bytes, None, None]:
        try:
            while left:
                chunk = reader.stdout.read(min(left, CHUNK_BYTES))
                if not chunk:
                    raise GitError(f"object {oid} is cut short", hint="Run `git fsck`.")
                left -= len(chunk)
                yield chunk
        finally:
            if left:  # the unread rest would be taken for the next answer
                self._readers.pop("--batch").stop(descendants=False)
            else:
                reader.stdout.read(1)
