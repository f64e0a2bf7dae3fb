"""`cargo test`. Stable Rust has no structured results, so the test harness's lines are read."""

import os
import posixpath
import re
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from greenproof.ecosystems import withholding
from greenproof.ecosystems.packages import Graph
from greenproof.ecosystems.runner import Job, Result, Results, Secrets, TestId, add_result
from greenproof.ecosystems.rust import crates as cargo_crates
from greenproof.ecosystems.toolchain import Command, Toolchain, first_error, text_in
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Tree
from greenproof.model.record import Outcome

_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_TARGET = re.compile(r"^\s+(?:Running .*\((.+)\)|Doc-tests \S+)$", re.MULTILINE)
# What a test's child process prints is not captured, and can land anywhere in the line of a result.
_STARTED = re.compile(r"test (\S+|\S+ - .*?\(line \d+\).*?)(?: - should panic)? \.\.\. ")
_ENDING = re.compile(r"\A(ok|FAILED|ignored)|(ok|FAILED|ignored)(?:, .*)?$", re.MULTILINE)
_FAILED_LIST = re.compile(r"\nfailures:\n((?:    .+\n)+)\ntest result: FAILED")
_FAILURE = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:$).*\n)*)", re.MULTILINE)
_DOCTEST = re.compile(r"(\S+) - (.*?) ?\(line \d+\).*")
_DOCUMENTED_EXAMPLE = re.compile(r"//[/!] *```(rust)?\n *//[/!] *[^\s/]")
_INTEGRATION = re.compile(r"(?:^|/)tests/([^/.]+)(?:\.rs|/.*)$")
_MOST_REUSED_BYTES = 4 * 2**30
# Cargo takes the program that starts its tests from a variable that is named after the machine.
_WITH_TEST_WRAPPER = """\
machine=$(rustc -vV | sed -n 's/^host: //p' | tr 'a-z.-' 'A-Z__')
export "CARGO_TARGET_${machine}_RUNNER=$0"
exec "$@"
"""


class _Target(msgspec.Struct):
    src_path: str


class _Artifact(msgspec.Struct):
    executable: str
    target: _Target


def _home(variable: str, name: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / name)


class Cargo(Toolchain):
    manifests = ("Cargo.toml", "Cargo.lock")
    program = "cargo"
    install = "Install Rust from https://rustup.rs."
    fetch = "cargo fetch"
    lacks_dependencies = (
        "^error: no matching package",
        "^error: failed to download",
        "--offline",
        "offline mode",
        "toolchain .* is not installed",
        "failed to unpack",
    )

    @classmethod
    def root_of(cls, tree: Tree, path: str) -> str | None:
        crate = next(cls._marked(tree, path), None)
        if crate is None:
            return None
        workspace = cargo_crates.workspace_of(tree, crate)
        return crate if workspace is None else workspace

    @classmethod
    def graph(cls, tree: Tree) -> Graph:
        return cargo_crates.graph(tree)

    @classmethod
    def members(cls, tree: Tree) -> dict[str, str]:
        return cargo_crates.members(tree)

    @classmethod
    def runs_unread_tests(cls, tree: Tree, path: str) -> bool:
        return path.endswith(".rs") and _DOCUMENTED_EXAMPLE.search(text_in(tree, path)) is not None

    def needs(self) -> list[Path]:
        """Not all of Cargo's home, which holds the user's tokens."""
        cargo = _home("CARGO_HOME", ".cargo")
        return [
            _home("RUSTUP_HOME", ".rustup"),
            *(cargo / name for name in ("bin", "registry", "git", "config.toml")),
        ]

    def variables(self, workspace: Workspace) -> dict[str, str]:
        original = workspace.setting.original
        if original and not workspace.cache.exists():
            _reuse(original / workspace.setting.project / "target" / "debug", workspace.cache / "debug")
        return {
            "CARGO_HOME": str(_home("CARGO_HOME", ".cargo")),
            "RUSTUP_HOME": str(_home("RUSTUP_HOME", ".rustup")),
            "RUSTUP_AUTO_INSTALL": "0",
            "CARGO_TARGET_DIR": str(workspace.cache),
        }

    def command(self, workspace: Workspace, job: Job) -> Command:
        argv = ["cargo", "test", "--workspace", "--offline", "--message-format=json-render-diagnostics"]
        argv += [*([] if job.mutant and not job.without else ["--no-fail-fast"]), *self._arguments]
        targets = [_INTEGRATION.search(path) for path in sorted(job.files)]
        if job.guests and targets and all(targets):
            # One at a time, since a target that does not compile keeps Cargo from running any.
            names = dict.fromkeys(target[1] for target in targets if target)
            runs = (f"{shlex.join([*argv, '--test', name])} || code=$?" for name in names)
            argv = ["sh", "-c", "; ".join(["code=0", *runs, "exit $code"])]
        return Command(argv, self.variables(workspace))

    def _with_tests_withheld(self, command: Command, workspace: Workspace, secrets: Secrets) -> Command:
        wrapper = withholding.wrapper(workspace, secrets, "cargo-test")
        return Command(["sh", "-c", _WITH_TEST_WRAPPER, str(wrapper), *command.argv], command.env)

    def results(self, workspace: Workspace, output: str) -> Results:
        crates = {
            posixpath.basename(artifact.executable): os.path.relpath(artifact.target.src_path, workspace.root)
            for artifact in _artifacts(output)
        }
        root, (_, *sections) = workspace.setting.project, _TARGET.split(output)
        results: Results = {}
        for program, printed in zip(sections[::2], sections[1::2], strict=True):
            crate = crates.get(posixpath.basename(program or ""), root)
            failures = dict(_FAILURE.findall(printed))
            for name, ending in _endings(printed):
                if doctest := _DOCTEST.fullmatch(name):
                    test = TestId(
                        posixpath.join(root, doctest[1]), (*filter(None, doctest[2].split("::")), "doctest")
                    )
                else:
                    test = _located(workspace.tree, crate, name)
                said = re.sub(
                    r"(?s).*?^thread .*? panicked at [^\n]*\n",
                    "",
                    failures.get(name, ""),
                    count=1,
                    flags=re.MULTILINE,
                )
                add_result(results, test, Result(_OUTCOMES[ending], said.strip()[:2000], origin=test[:2]))
            if re.search(r"(?m)^running \d+ test", printed) and "\ntest result: " not in printed:
                results[TestId(root)] = Result(
                    Outcome.DID_NOT_LOAD, f"the tests of {crate} ended early: {first_error(printed)}"
                )
        if (not sections or "error: could not compile" in output) and (
            errors := re.search(r"(?m)^error(?!: test failed|: \d+ target).*", output)
        ):
            results[TestId(root)] = Result(Outcome.DID_NOT_LOAD, errors[0])
        return results


def _endings(printed: str) -> Iterator[tuple[str, str]]:
    """Each test of one program, and the word for how it ended. The closing list of failures decides."""
    lists = _FAILED_LIST.findall(printed)
    failed = [line.strip() for line in lists[-1].splitlines()] if lists else []
    _, *pieces = _STARTED.split(_FAILURE.sub("", printed))
    for name, rest in zip(pieces[::2], pieces[1::2], strict=True):
        if name not in failed and (found := _ENDING.search(rest)):
            ending = found[1] or found[2]
            if ending == "FAILED" and not lists and "\ntest result: ok" in printed:
                ending = "ok"  # the word was the child's
            yield name, ending
    for name in failed:
        yield name, "FAILED"


def _artifacts(output: str) -> Iterator[_Artifact]:
    for line in output.splitlines():
        with suppress(msgspec.DecodeError):  # any other message, or a library
            yield msgspec.json.decode(line, type=_Artifact)


def _located(tree: Tree, crate: str, name: str) -> TestId:
    """Follows a test's modules from its crate's root file, as far as they are files."""
    path, folder, parts = crate, posixpath.dirname(crate), name.split("::")
    while len(parts) > 1:
        folder = posixpath.join(folder, parts[0])
        if not (found := [file for file in (f"{folder}.rs", f"{folder}/mod.rs") if file in tree]):
            break
        path, parts = found[0], parts[1:]
    return TestId(path, tuple(parts))


def _reuse(theirs: Path, ours: Path) -> None:
    """Start from a copy of the user's build. The project's own files are newer, so its crates are rebuilt."""
    folders = [theirs / name for name in ("deps", "build", ".fingerprint") if (theirs / name).is_dir()]
    size = sum(file.lstat().st_size for folder in folders for file in folder.rglob("*"))
    if theirs.resolve() == theirs and size <= _MOST_REUSED_BYTES:
        for folder in (folder for folder in folders if not folder.is_symlink()):
            shutil.copytree(folder, ours / folder.name, symlinks=True)
