"""`mvn test`, read from Surefire's reports."""

import os
import posixpath
import re
from collections.abc import Collection
from pathlib import Path

from greenproof import scratch
from greenproof.change import Tree, inside
from greenproof.record import Outcome
from greenproof.runners.ecosystems.toolchain import Command, Toolchain
from greenproof.runners.junit import read_reports
from greenproof.runners.model import Result, Results, TestId
from greenproof.runners.workspace import Workspace
from greenproof.text import clip

_ERROR = re.compile(
    r"^\[ERROR\] (?:\S*/)?(\w+\.java:\[.*(?:\n +symbol:.*)?|Failed to execute goal.*)", re.MULTILINE
)


class Maven(Toolchain):
    manifests = ("pom.xml",)
    program = "mvn"
    install = "Install Maven, such as with `apt-get install maven`."
    fetch = "mvn test"
    lacks_dependencies = "in offline mode"

    @classmethod
    def root_of(cls, tree: Tree, path: str) -> str | None:
        """The outermost, since a module cannot be built offline without its siblings."""
        return min(cls._marked(tree, path), key=len, default=None)

    def needs(self) -> list[Path]:
        """Not settings.xml, which holds the user's passwords."""
        return [Path.home() / ".m2" / "repository", *(Path(home) for home in self._java.values())]

    @property
    def _java(self) -> dict[str, str]:
        return {name: os.environ[name] for name in ("JAVA_HOME",) if name in os.environ}

    def command(self, workspace: Workspace, files: Collection[str]) -> Command:
        for stale in _reports(workspace):  # a report that the change brought along proves nothing
            scratch.remove(stale)
        options = [
            f"-Dmaven.repo.local={self.needs()[0]}",
            "-Dmaven.test.failure.ignore",  # or one red module would keep the later ones from running
            "-Daether.enhancedLocalRepository.trackingFilename=untracked",  # whichever mirror it came from
        ]
        return Command(["mvn", "--batch-mode", "--offline", *options, "test"], self._java)

    def exit_code(self, code: int, results: Results) -> int:
        return code or any(result.outcome.red for result in results.values()) * 1

    def results(self, workspace: Workspace, output: str) -> Results:
        results: Results = {}
        for module in {report.parents[2] for report in _reports(workspace)}:
            folder = posixpath.normpath(module.relative_to(workspace.root).as_posix()).strip(".")
            results |= read_reports(_reports(workspace, module), _Classes(workspace.tree, folder).identify)
        if "BUILD FAILURE" in output and (error := _ERROR.search(output)):
            results[TestId(workspace.setting.project)] = Result(Outcome.DID_NOT_LOAD, clip(error[1], 400))
        return results


def _reports(workspace: Workspace, module: Path | None = None) -> list[Path]:
    pattern = "target/surefire-reports/TEST-*.xml"
    found = module.glob(pattern) if module else workspace.cwd.rglob(pattern)
    return sorted(path for path in found if path.is_file() and path.resolve() == path)


class _Classes:
    """Finds the file of a module's test class."""

    def __init__(self, tree: Tree, folder: str) -> None:
        self._files: dict[str, list[str]] = {}
        for path in sorted((p for p in tree if p.endswith(".java") and inside(p, folder)), key=len):
            self._files.setdefault(posixpath.basename(path).removesuffix(".java"), []).append(path)

    def identify(self, classname: str, name: str) -> TestId:
        outer, *inner = classname.split("$")
        simple = outer.rpartition(".")[2]
        files = (
            path
            for path in self._files.get(simple, ())
            if f"/{path}".endswith(f"/{outer.replace('.', '/')}.java")
        )
        # Surefire adds the parameters' types, and then the row, to a method's name.
        method, _, row = re.split(r"(\(.*?\)|\{.*?\}|(?=\[)|$)", name, maxsplit=1)
        whole_class = method in ("", classname, "initializationError")
        return TestId(next(files, classname), () if whole_class else (simple, *inner, method), row)


TOOLCHAIN = Maven
