"""What Maven and Gradle have in common: class names in their reports, and classes that PIT can use."""

import os
import posixpath
import re
import shutil
from abc import abstractmethod
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec

from greenproof.ecosystems.runner import Results, TestId
from greenproof.ecosystems.toolchain import Toolchain, text_in
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Change, Tree, inside
from greenproof.system import scratch

_SUFFIXES = (".java", ".kt", ".groovy", ".scala")
_TITLED = re.compile(r'@DisplayName\("((?:[^"\\]|\\.)*)"\)(?s:.{0,2000}?)\b(?:void|class) (\w+)')


class Launch(msgspec.Struct):
    """How the build started one module's tests. Paths are absolute."""

    folder: str
    class_path: list[str]
    test_classes: list[str]
    options: list[str]


class Jvm(Toolchain):
    def __init__(self, change: Change, arguments: Collection[str] = ()) -> None:
        super().__init__(change, arguments)
        self.launches: list[Launch] = []  # of the suite at head

    @classmethod
    def runs_unread_tests(cls, tree: Tree, path: str) -> bool:
        return path.endswith(_SUFFIXES) and "/src/test/" in f"/{path}"

    @property
    def java(self) -> dict[str, str]:
        return {name: os.environ[name] for name in ("JAVA_HOME",) if name in os.environ}

    def needs(self) -> list[Path]:
        """Maven's repository also holds PIT. Not settings.xml, which holds the user's passwords."""
        return [repository(), *map(Path, self.java.values())]

    def exit_code(self, code: int, results: Results) -> int:
        return code or any(result.outcome.red for result in results.values()) * 1

    @abstractmethod
    def read_launches(self, workspace: Workspace, output: str) -> Iterator[Launch]: ...

    def keep(self, workspace: Workspace, output: str) -> None:
        """The next run deletes the classes, and to compile them again can take minutes."""
        self.launches = list(self.read_launches(workspace, output))
        scratch.renew(workspace.kept)
        for entry in {Path(entry) for launch in self.launches for entry in launch.class_path}:
            if workspace.root in entry.parents and entry.resolve() == entry:
                _copy(entry, workspace.kept / entry.relative_to(workspace.root))

    def restore(self, workspace: Workspace) -> None:
        for entry in {Path(entry) for launch in self.launches for entry in launch.class_path}:
            if workspace.root in entry.parents and entry.resolve() == entry:
                scratch.remove(entry)
                _copy(workspace.kept / entry.relative_to(workspace.root), entry)


def repository() -> Path:
    return Path.home() / ".m2" / "repository"


def _copy(source: Path, target: Path) -> None:
    if source.resolve() != source or target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=_irregular)
    elif source.is_file():
        shutil.copy(source, target)


def _irregular(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not (Path(folder, name).is_file() or Path(folder, name).is_dir())]


class Classes:
    """Finds the file and the method behind a case of a module's report."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree = tree
        self._files: dict[str, list[str]] = {}
        self._titles: dict[str, dict[str, str]] = {}
        for path in sorted((p for p in tree if p.endswith(_SUFFIXES) and inside(p, folder)), key=len):
            self._files.setdefault(posixpath.basename(path).partition(".")[0], []).append(path)

    def identify(self, classname: str, name: str) -> TestId:
        outer, *inner = classname.split("$")
        simple = outer.rpartition(".")[2]
        files = (
            path
            for path in self._files.get(simple, ())
            if f"/{posixpath.splitext(path)[0]}".endswith(f"/{outer.replace('.', '/')}")
        )
        path = next(files, classname)
        if path not in self._titles:
            self._titles[path] = dict(_TITLED.findall(text_in(self._tree, path)))
        # Gradle reports a method by its display name.
        title, row = re.split(r"(?=\[\d+\]$)|$", name, maxsplit=1)
        name = self._titles[path].get(title, title) + row
        # The parameters' types, and then the row, follow a method's name.
        method, _, row = re.split(r"(\(.*?\)|\{.*?\}|(?=\[)|$)", name, maxsplit=1)
        whole_class = method in ("", classname, "initializationError")
        return TestId(path, () if whole_class else (simple, *inner, method), row)
