"""Runs `cargo test` offline, starting from a copy of the user's build.

The tests run in a `Workspace`, a scratch copy of the repository. A `Job` says which tests to run. Its
`guests` flag means that they are not the project's own. Its `mutant` flag means that the code has a
deliberate fault in it, and `without` lists tests to leave out.

A "target" is one test program that Cargo builds. A `Selector`, learnt from an earlier run, says how to run
only the tests that a target has from one file.
"""

import os
import re
import shlex
import shutil
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from greenproof.ecosystems import withholding
from greenproof.ecosystems.packages import Graph
from greenproof.ecosystems.runner import Job, Results, Secrets
from greenproof.ecosystems.rust import crates as cargo_crates
from greenproof.ecosystems.rust.results import Selector, read_results, read_selectors
from greenproof.ecosystems.selecting import SelectingToolchain
from greenproof.ecosystems.toolchain import Command, each_in_turn, text_in
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Change, Tree

# The start of a block of code in a doc comment, which Cargo runs as a test.
_DOCUMENTED_EXAMPLE = re.compile(r"//[/!] *```(rust)?\n *//[/!] *[^\s/]")
# Finds `cart` in `tests/cart.rs` and `tests/cart/main.rs`.
_INTEGRATION_TEST = re.compile(r"(?:^|/)tests/([^/.]+)(?:\.rs|/.*)$")
_MOST_REUSED_BYTES = 4 * 2**30
# Cargo takes the program that starts its tests from a variable that is named after the machine.
_WITH_TEST_WRAPPER = """\
machine=$(rustc -vV | sed -n 's/^host: //p' | tr 'a-z.-' 'A-Z__')
export "CARGO_TARGET_${machine}_RUNNER=$0"
exec "$@"
"""


def _home(variable: str, name: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / name)


class Cargo(SelectingToolchain):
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

    def __init__(self, change: Change, arguments: Collection[str] = ()) -> None:
        super().__init__(change, arguments)
        self._selectors: dict[str, set[Selector]] = defaultdict(set)  # by file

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
            _copy_build(original / workspace.setting.project / "target" / "debug", workspace.cache / "debug")
        return {
            "CARGO_HOME": str(_home("CARGO_HOME", ".cargo")),
            "RUSTUP_HOME": str(_home("RUSTUP_HOME", ".rustup")),
            "RUSTUP_AUTO_INSTALL": "0",
            "CARGO_TARGET_DIR": str(workspace.cache),
        }

    def command(self, workspace: Workspace, job: Job) -> Command:
        argv = ["cargo", "test", "--workspace", "--offline", "--message-format=json-render-diagnostics"]
        stop_at_first_failure = job.mutant and not job.without
        if not stop_at_first_failure:
            argv.append("--no-fail-fast")
        argv += self._arguments
        if job.guests and (targets := _integration_targets(job.files)):
            # One at a time, since a target that does not compile keeps Cargo from running any.
            argv = ["sh", "-c", each_in_turn(shlex.join([*argv, "--test", name]) for name in targets)]
        elif self.tests_to_name(job) and all(path in self._selectors for path in job.paths):
            steps = _steps(argv, {selector for path in job.paths for selector in self._selectors[path]})
            # Everything is built, since a test may start a program or an example that it does not import.
            argv = ["sh", "-c", f"{shlex.join([*argv, '--no-run'])} || exit; {each_in_turn(steps)}"]
        return Command(argv, self.variables(workspace))

    def _with_tests_withheld(self, command: Command, workspace: Workspace, secrets: Secrets) -> Command:
        """Starts each test program through a wrapper that keeps it from reading `secrets`, a hidden suite."""
        wrapper = withholding.wrapper(workspace, secrets, "cargo-test")
        return Command(["sh", "-c", _WITH_TEST_WRAPPER, str(wrapper), *command.argv], command.env)

    def results(self, workspace: Workspace, output: str) -> Results:
        for path, selector in read_selectors(workspace, output):
            self._selectors[path].add(selector)
        return read_results(workspace, output)


def _steps(argv: list[str], selectors: Collection[Selector]) -> list[str]:
    """A command for each target, which runs the tests whose names contain a selector's `name_part`."""
    parts: dict[str, list[str]] = defaultdict(list)
    for selector in sorted(selectors):
        parts[selector.target].append(selector.name_part)
    return [shlex.join([*argv, target, "--", *names]) for target, names in parts.items()]


def _integration_targets(files: Collection[str]) -> list[str]:
    """The names by which `--test` selects the files. Empty unless all of them are integration tests."""
    names = []
    for path in sorted(files):
        target = _INTEGRATION_TEST.search(path)
        if target is None:
            return []
        names.append(target[1])
    return list(dict.fromkeys(names))


def _copy_build(user_build: Path, our_build: Path) -> None:
    """Start from a copy of the user's build. The project's own files are newer, so its crates are rebuilt."""
    folders = [
        user_build / name for name in ("deps", "build", ".fingerprint") if (user_build / name).is_dir()
    ]
    size = sum(file.lstat().st_size for folder in folders for file in folder.rglob("*"))
    if user_build.resolve() == user_build and size <= _MOST_REUSED_BYTES:
        for folder in folders:
            if not folder.is_symlink():
                shutil.copytree(folder, our_build / folder.name, symlinks=True)
