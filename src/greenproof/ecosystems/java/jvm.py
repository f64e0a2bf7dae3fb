"""What Maven and Gradle have in common: class names in their reports, and classes that PIT can use.

PIT is the outside tool that puts faults into compiled classes. The classes of the suite's run on the
changed code (*head*) are set aside for it. A *row* is one set of parameters of a parametrised test.
"""

import os
import posixpath
import re
import shutil
from abc import abstractmethod
from collections.abc import Collection, Iterator
from pathlib import Path

import msgspec

from greenproof.ecosystems.runner import Job, Results, TestId
from greenproof.ecosystems.selecting import SelectingToolchain
from greenproof.ecosystems.toolchain import text_in
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Change, Tree, inside
from greenproof.system import scratch

_SUFFIXES = (".java", ".kt", ".groovy", ".scala")
_MOST_NAMED_CLASSES = 500  # a command line has a limited length
_CLASS_NAME = re.compile(r"[\w$]+")
_DISPLAY_NAME_AND_OWNER = re.compile(
    r'@DisplayName\("((?:[^"\\]|\\.)*)"\)(?s:.{0,2000}?)\b(?:void|class) (\w+)'
)
# Splits `adds[2]` into `adds` and `[2]`.
_BEFORE_THE_ROW = re.compile(r"(?=\[\d+\]$)|$")
_AFTER_THE_METHOD = re.compile(r"(\(.*?\)|\{.*?\}|(?=\[)|$)")  # the types of its parameters, if any


class Launch(msgspec.Struct):
    """How the build started one module's tests. Paths are absolute."""

    folder: str
    class_path: list[str]
    test_classes: list[str]
    options: list[str]


class Jvm(SelectingToolchain):
    def __init__(self, change: Change, arguments: Collection[str] = ()) -> None:
        super().__init__(change, arguments)
        self.launches: list[Launch] = []  # of the suite at head

    @classmethod
    def runs_unread_tests(cls, tree: Tree, path: str) -> bool:
        return path.endswith(_SUFFIXES) and "/src/test/" in f"/{path}"

    @property
    def java(self) -> dict[str, str]:
        """The variables that choose the user's JDK."""
        return {name: os.environ[name] for name in ("JAVA_HOME",) if name in os.environ}

    def needs(self) -> list[Path]:
        """Maven's repository also holds PIT. Not settings.xml, which holds the user's passwords."""
        return [repository(), *map(Path, self.java.values())]

    def classes_to_name(self, job: Job) -> list[str]:
        """The test classes to ask the build for. Empty if the whole suite must run.

        They have no package, and come with the classes around them: `PriceTest` and `PriceTest$Bulk`.
        """
        tests = self.tests_to_name(job)
        classes = {"$".join(test.name[:depth]) for test in tests for depth in range(1, len(test.name))}
        can_be_named = len(classes) <= _MOST_NAMED_CLASSES and all(map(_CLASS_NAME.fullmatch, classes))
        return sorted(classes) if can_be_named else []

    def exit_code(self, code: int, results: Results) -> int:
        """Our options keep a red test from failing the build, so that later modules still run."""
        if code == 0 and any(result.outcome.red for result in results.values()):
            return 1
        return code

    @abstractmethod
    def read_launches(self, workspace: Workspace, output: str) -> Iterator[Launch]: ...

    def keep(self, workspace: Workspace, output: str) -> None:
        """The next run deletes the classes, and to compile them again can take minutes."""
        self.launches = list(self.read_launches(workspace, output))
        scratch.renew(workspace.kept)
        for entry in self._built_entries(workspace):
            _copy(entry, workspace.kept / entry.relative_to(workspace.root))

    def restore(self, workspace: Workspace) -> None:
        """Puts back what `keep` set aside."""
        for entry in self._built_entries(workspace):
            scratch.remove(entry)
            _copy(workspace.kept / entry.relative_to(workspace.root), entry)

    def _built_entries(self, workspace: Workspace) -> Iterator[Path]:
        """The entries of the class paths that lie in the copy, and are reached through no link."""
        for entry in {Path(entry) for launch in self.launches for entry in launch.class_path}:
            if workspace.root in entry.parents and entry.resolve() == entry:
                yield entry


def repository() -> Path:
    return Path.home() / ".m2" / "repository"


def _copy(source: Path, target: Path) -> None:
    if source.resolve() != source or target.exists():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, ignore=_special_files)
    elif source.is_file():
        shutil.copy(source, target)


def _special_files(folder: str, names: list[str]) -> list[str]:
    return [name for name in names if not (Path(folder, name).is_file() or Path(folder, name).is_dir())]


class Classes:
    """Finds the file and the method behind a case of a module's report."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree = tree
        self._files: dict[str, list[str]] = {}  # by class name, the shortest path first
        self._methods_by_title: dict[str, dict[str, str]] = {}  # by file
        sources = [path for path in tree if path.endswith(_SUFFIXES) and inside(path, folder)]
        for path in sorted(sources, key=len):
            self._files.setdefault(posixpath.basename(path).partition(".")[0], []).append(path)

    def identify(self, classname: str, name: str) -> TestId:
        """For `shop.PriceTest$Bulk` and `few(int)[2]`: the name PriceTest::Bulk::few, and the row `[2]`."""
        outer, *inner = classname.split("$")
        simple = outer.rpartition(".")[2]
        path = self._file_of(outer, simple) or classname
        method, _, row = _AFTER_THE_METHOD.split(self._without_title(path, name), maxsplit=1)
        if method in ("", classname, "initializationError"):  # the class failed as a whole
            return TestId(path, (), row)
        return TestId(path, (simple, *inner, method), row)

    def _file_of(self, qualified: str, simple: str) -> str | None:
        ending = "/" + qualified.replace(".", "/")
        for path in self._files.get(simple, ()):
            if f"/{posixpath.splitext(path)[0]}".endswith(ending):
                return path
        return None

    def _without_title(self, path: str, name: str) -> str:
        """Gradle reports a method by its `@DisplayName`. This gives the method's own name back."""
        if path not in self._methods_by_title:
            self._methods_by_title[path] = dict(_DISPLAY_NAME_AND_OWNER.findall(text_in(self._tree, path)))
        title, row = _BEFORE_THE_ROW.split(name, maxsplit=1)
        return self._methods_by_title[path].get(title, title) + row
