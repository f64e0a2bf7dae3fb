"""`go test -json`. A subtest is a row of its test."""

import os
import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import msgspec

from greenproof.ecosystems import withholding
from greenproof.ecosystems.go import modules as go_modules
from greenproof.ecosystems.packages import Graph
from greenproof.ecosystems.runner import Job, Origin, Result, Results, Secrets, TestId, add_result
from greenproof.ecosystems.toolchain import Command, Toolchain, first_error, text_in
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Tree, inside
from greenproof.model.record import Outcome
from greenproof.system import process

_OUTCOMES = {"pass": Outcome.PASSED, "fail": Outcome.FAILED, "skip": Outcome.SKIPPED}
_TEST = re.compile(r"^func (?:\(\w* ?\*?(\w+)\) )?((?:Test(?!Main\()|Example|Fuzz)\w*)\(", re.MULTILINE)
_FRAME = re.compile(r"\s*(=== |--- )")


class _Event(msgspec.Struct, rename="pascal"):
    action: str = ""
    package: str = ""
    test: str = ""
    output: str = ""
    elapsed: float = 0.0
    import_path: str = ""
    failed_build: str = ""


class Go(Toolchain):
    manifests = ("go.mod", "go.sum", "go.work")
    program = "go"
    install = "Install Go from https://go.dev/dl, or with `apt-get install golang-go`."
    fetch = "go mod download"
    lacks_dependencies = (
        "disabled by GOPROXY=off",
        "/cache(:|/download).*read-only file system",
        "could not create module cache",
        "go.mod requires go >=",
    )
    selects = True

    @classmethod
    def graph(cls, tree: Tree) -> Graph:
        return go_modules.graph(tree)

    @classmethod
    def members(cls, tree: Tree) -> dict[str, str]:
        return go_modules.members(tree)

    @cached_property
    def _places(self) -> list[Path]:
        """The downloaded modules, and the build cache."""
        done = process.capture(["go", "env", "GOMODCACHE", "GOCACHE"], cwd=Path("/"))
        return [Path(os.fsdecode(line)) for line in done.stdout.splitlines()]

    def needs(self) -> list[Path]:
        return self._places

    @property
    def tags(self) -> list[str]:
        """The build tags among the policy's arguments, as options."""
        return [f"-tags={tags}" for tags in re.findall(r"-tags[= ](\S+)", " ".join(self._arguments))]

    def variables(self, workspace: Workspace) -> dict[str, str]:
        modules, builds = self._places
        if not workspace.cache.exists():
            _link_builds(builds, workspace.cache)
        places = {"GOMODCACHE": str(modules), "GOCACHE": str(workspace.cache)}
        if workspace.setting.project not in go_modules.members(workspace.tree):
            places["GOWORK"] = "off"  # Go refuses a module under a go.work that does not list it
        return {**places, "GOPROXY": "off", "GOTOOLCHAIN": "local"}

    def testing(self, workspace: Workspace, packages: Collection[str], *options: str) -> Command:
        argv = ["go", "test", "-json", "-count=1", "-buildvcs=false", *options, *self._arguments, *packages]
        return Command(argv, self.variables(workspace))

    def command(self, workspace: Workspace, job: Job) -> Command:
        root = workspace.setting.project
        folders = {posixpath.dirname(path) for path in job.paths if path.endswith("_test.go")}
        own = (f for f in folders if self.root_of(workspace.tree, f"{f}/x") == root and "testdata" not in f)
        packages = sorted(f"./{posixpath.relpath(folder or '.', root or '.')}" for folder in own)
        return self.testing(workspace, packages or ["./..."])

    def _with_tests_withheld(self, command: Command, workspace: Workspace, secrets: Secrets) -> Command:
        wrapper = withholding.wrapper(workspace, secrets, "go-test")
        go, test, *options = command.argv
        # One package at a time, or one's files could be blank while the compiler wants them.
        return Command([go, test, "-p=1", f"-exec={shlex.quote(str(wrapper))}", *options], command.env)

    def results(self, workspace: Workspace, output: str) -> Results:
        packages = _Packages(workspace.tree, workspace.setting.project)
        results: Results = {}
        printed: dict[tuple[str, str], list[str]] = defaultdict(list)
        running: dict[str, set[str]] = defaultdict(set)  # by package
        finished: dict[str, set[Outcome]] = defaultdict(set)

        def finish(package: str, name: str, outcome: Outcome, seconds: float = 0.0) -> None:
            test, origin = packages.identify(package, name)
            said = "\n".join(filter(None, printed.pop((package, name), ())))[:2000]
            add_result(results, test, Result(outcome, said, seconds, origin, test.parameters))
            running[package].discard(name)
            finished[package].add(outcome)

        for event in _events(output):
            package = event.package or event.import_path
            if event.output and not _FRAME.match(event.output):
                printed[package, event.test].append(event.output.strip())
            elif event.action in ("run", "cont"):
                running[package].add(event.test)
            elif event.action == "pause":
                running[package].discard(event.test)
            elif event.test and event.action in _OUTCOMES:
                finish(package, event.test, _OUTCOMES[event.action], event.elapsed)
            elif event.action == "fail":
                # A test that calls `os.Exit`, as `log.Fatal` does, gets no result of its own.
                cut_short = sorted(running[package])
                for name in cut_short:
                    finish(package, name, Outcome.FAILED)
                why = first_error("\n".join(printed[event.failed_build or package, ""]) or output)
                if not finished[package]:  # it did not compile, or did not start
                    results |= _not_run(packages, package, results, why)
                elif cut_short or "panic" in output:
                    results |= _not_run(packages, package, results, "an earlier test ended the process")
                if finished[package] and Outcome.FAILED not in finished[package]:
                    printed[package, "TestMain"] = [why]
                    finish(package, "TestMain", Outcome.FAILED)
        return results


def _not_run(packages: "_Packages", package: str, results: Results, why: str) -> Results:
    """The files of a package that hold a test with no result."""
    return {
        TestId(path): Result(Outcome.DID_NOT_LOAD, why)
        for path, name in packages.tests(package).values()
        if TestId(path, name) not in results
    }


def _events(output: str) -> Iterator[_Event]:
    for line in output.splitlines():
        with suppress(msgspec.DecodeError):  # the go command's own messages
            yield msgspec.json.decode(line, type=_Event)


def _link_builds(theirs: Path, ours: Path) -> None:
    """A build cache that starts with all of the user's entries, and adds its own beside them."""
    ours.mkdir(parents=True)
    for folder in theirs.glob("[0-9a-f][0-9a-f]"):
        (ours / folder.name).mkdir()
        for entry in os.scandir(folder):
            os.symlink(entry.path, ours / folder.name / entry.name)


class _Packages:
    """Finds the file in which each test of a package is written."""

    def __init__(self, tree: Tree, root: str) -> None:
        self._tree, self._root = tree, root
        self._module = go_modules.module_name(tree, root)
        self._files: dict[str, list[str]] = defaultdict(list)
        for path in (path for path in tree if path.endswith("_test.go") and inside(path, root)):
            self._files[posixpath.dirname(path)].append(path)
        self._tests: dict[str, dict[str, Origin]] = {}

    def files(self, package: str) -> list[str]:
        return self._files[
            posixpath.join(self._root, package.removeprefix(self._module).strip("/")).rstrip("/")
        ]

    def tests(self, package: str) -> dict[str, Origin]:
        """By name. That of a suite's method starts with a slash."""
        if package not in self._tests:
            self._tests[package] = {
                "/" * bool(suite) + name: (path, (suite, name) if suite else (name,))
                for path in self.files(package)
                for suite, name in _TEST.findall(text_in(self._tree, path))
            }
        return self._tests[package]

    def identify(self, package: str, full_name: str) -> tuple[TestId, Origin]:
        name, slash, row = full_name.partition("/")
        method, within, rest = row.partition("/")
        if origin := self.tests(package).get(f"/{method}"):
            return TestId(*origin, within + rest), origin
        origin = self.tests(package).get(name, (package, (name,)))
        return TestId(*origin, slash + row), origin
