"""Reads what `cargo test` prints. Stable Rust has no structured results, so the harness's lines are read.

For each test program, the output has a heading, a line for each test, and the text of the failures:

         Running unittests src/lib.rs (target/debug/deps/shop-1a2b)
    test price::tests::one ... ok
    test price::tests::bulk ... FAILED
"""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from greenproof.ecosystems.runner import Result, Results, TestId, add_result
from greenproof.ecosystems.toolchain import first_error
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Tree
from greenproof.model.record import Outcome

_MOST_MESSAGE_CHARACTERS = 2000
_OUTCOMES = {"ok": Outcome.PASSED, "FAILED": Outcome.FAILED, "ignored": Outcome.SKIPPED}
_PROGRAM_HEADING = re.compile(r"^\s+(?:Running .*\((.+)\)|Doc-tests \S+)$", re.MULTILINE)
_TEST_COUNT = re.compile(r"^running \d+ test", re.MULTILINE)
# What a test's child process prints is not captured, and can land anywhere in the line of a result.
_TEST_START = re.compile(r"test (\S+|\S+ - .*?\(line \d+\).*?)(?: - should panic)? \.\.\. ")
_TEST_ENDING = re.compile(r"\A(ok|FAILED|ignored)|(ok|FAILED|ignored)(?:, .*)?$", re.MULTILINE)
_LIST_OF_FAILED = re.compile(r"\nfailures:\n((?:    .+\n)+)\ntest result: FAILED")
_FAILURE_TEXT = re.compile(r"^---- (.+) stdout ----\n((?:(?!---- |failures:$).*\n)*)", re.MULTILINE)
_UP_TO_THE_PANIC = re.compile(r".*?^thread .*? panicked at [^\n]*\n", re.MULTILINE | re.DOTALL)
# Such as `src/lib.rs - price::total (line 12)`.
_DOCTEST_NAME = re.compile(r"(?P<path>\S+) - (?P<item>.*?) ?\(line \d+\).*")
# Any error but those in which Cargo says that tests failed.
_BUILD_ERROR = re.compile(r"^error(?!: test failed|: \d+ target).*", re.MULTILINE)


class _Target(msgspec.Struct):
    src_path: str
    name: str = ""
    kind: tuple[str, ...] = ()

    @property
    def option(self) -> str:
        """The option that makes `cargo test` run it, such as `--test=cart`."""
        kinds = {"bin", "test", "example", "bench"}.intersection(self.kind)
        return f"--{kinds.pop()}={self.name}" if kinds else "--lib"


class _Artifact(msgspec.Struct):
    """Cargo's message that it has built a program."""

    executable: str
    target: _Target


def read_results(workspace: Workspace, output: str) -> Results:
    root = workspace.setting.project
    crate_files = {
        posixpath.basename(artifact.executable): os.path.relpath(artifact.target.src_path, workspace.root)
        for artifact in _artifacts(output)
    }
    results: Results = {}
    programs = _sections(_PROGRAM_HEADING, output)
    for program, printed in programs:
        crate_file = crate_files.get(posixpath.basename(program), root)
        failures = dict(_FAILURE_TEXT.findall(printed))
        for name, ending in _endings(printed):
            test = _identify(workspace.tree, root, crate_file, name)
            from_the_panic = _UP_TO_THE_PANIC.sub("", failures.get(name, ""), count=1)
            panic_text = from_the_panic.strip()[:_MOST_MESSAGE_CHARACTERS]
            add_result(results, test, Result(_OUTCOMES[ending], panic_text, origin=(test.path, test.name)))
        if _TEST_COUNT.search(printed) and "\ntest result: " not in printed:
            why = f"the tests of {crate_file} ended early: {first_error(printed)}"
            results[TestId(root)] = Result(Outcome.DID_NOT_LOAD, why)
    did_not_build = not programs or "error: could not compile" in output
    if did_not_build and (error := _BUILD_ERROR.search(output)):
        results[TestId(root)] = Result(Outcome.DID_NOT_LOAD, error[0])
    return results


class Selector(NamedTuple):
    """How to run the tests that one program has from one file."""

    target: str  # an option of `cargo test`
    name_part: str  # what all their names contain


def read_selectors(workspace: Workspace, output: str) -> Iterator[tuple[str, Selector]]:
    """For each test that ran, the path of its file and how to run that file's tests again."""
    root = workspace.setting.project
    targets = {posixpath.basename(artifact.executable): artifact.target for artifact in _artifacts(output)}
    for program, printed in _sections(_PROGRAM_HEADING, output):
        target = targets.get(posixpath.basename(program))
        crate_file = os.path.relpath(target.src_path, workspace.root) if target else root
        for name, _ in _endings(printed):
            test = _identify(workspace.tree, root, crate_file, name)
            if _DOCTEST_NAME.fullmatch(name):
                yield test.path, Selector("--doc", posixpath.basename(test.path))
            elif target:
                yield test.path, Selector(target.option, name.removesuffix("::".join(test.name)))


def _sections(heading: re.Pattern[str], text: str) -> list[tuple[str, str]]:
    """The one group of each heading, with the text from there to the next heading."""
    _, *pieces = heading.split(text)
    return [(name or "", body) for name, body in zip(pieces[::2], pieces[1::2], strict=True)]


def _endings(printed: str) -> Iterator[tuple[str, str]]:
    """Each test of one program, and the word for how it ended. The closing list of failures decides."""
    lists = _LIST_OF_FAILED.findall(printed)
    failed = [line.strip() for line in lists[-1].splitlines()] if lists else []
    none_failed = not lists and "\ntest result: ok" in printed
    for name, rest in _sections(_TEST_START, _FAILURE_TEXT.sub("", printed)):
        found = _TEST_ENDING.search(rest)
        if name in failed or not found:
            continue
        ending = found[1] or found[2]
        if ending == "FAILED" and none_failed:
            ending = "ok"  # the word was the child's
        yield name, ending
    for name in failed:
        yield name, "FAILED"


def _artifacts(output: str) -> Iterator[_Artifact]:
    for line in output.splitlines():
        with suppress(msgspec.DecodeError):  # any other message, or a library
            yield msgspec.json.decode(line, type=_Artifact)


def _identify(tree: Tree, root: str, crate_file: str, name: str) -> TestId:
    """Follows a test's modules from its crate's root file, as far as they are files."""
    if doctest := _DOCTEST_NAME.fullmatch(name):
        item = filter(None, doctest["item"].split("::"))
        return TestId(posixpath.join(root, doctest["path"]), (*item, "doctest"))
    path, folder, names = crate_file, posixpath.dirname(crate_file), name.split("::")
    while len(names) > 1:
        folder = posixpath.join(folder, names[0])
        module_files = [file for file in (f"{folder}.rs", f"{folder}/mod.rs") if file in tree]
        if not module_files:
            break
        path, names = module_files[0], names[1:]
    return TestId(path, tuple(names))
