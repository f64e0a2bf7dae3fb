"""The one interface to outside mutation tools: lines go in, and mutants come out.

A tool such as Stryker or PIT makes *mutants*: copies of the code with one fault, such as `<` for `<=`. A
`Request` names the lines, and `Verdicts` says which mutants the tests caught. *Head* is the code after the
change. A comment on an *untrusted* line may not turn faults off.
"""

import posixpath
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from greenproof.ecosystems.runner import Run, Runner
from greenproof.ecosystems.variants import Lines, Verdicts
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Blob, Tree
from greenproof.model.errors import CannotCheck
from greenproof.model.text import file_text
from greenproof.syntax.faults import Faults, Text


class NotInstalled(CannotCheck):
    """The tool is not on this machine. Its hint says how to get it."""


class OverLimit(CannotCheck):
    """Work that could have decided the verdict ran past `limits.suite_seconds`."""


@dataclass(frozen=True)
class Request:
    """The lines of one project that a tool is to put faults into."""

    lines: Lines
    root: str
    runner: Runner
    workspace: Workspace  # that of the suite's own runs, which has their compiled code
    tree: Tree  # at head
    trusted_tree: Tree  # where the tool's settings come from
    untrusted_lines: Lines  # a comment that waives faults does not count on these
    text: Callable[[str], Text]
    faults: Callable[[str], Faults]
    head_run: Callable[[], Run]
    is_loaded: Callable[[str], bool]  # whether any test loads a file; each answer costs a run
    progress: Callable[[str, int, int | None], None]
    jobs: int
    sample_seconds: float | None  # None where nothing but `limits.suite_seconds` may stop it
    file_by_file: bool  # finish each file before the next, rather than take a fair sample of all

    def tree_without(self, waiver: str) -> dict[str, Blob]:
        """Head's files, with the tool's comment for "no faults here" spoilt on the untrusted lines.

        `waiver` is that comment. Its case is swapped, so that the tool misses it and no column moves.
        """
        tree = dict(self.tree)
        for path, untrusted in self.untrusted_lines.items():
            if waiver not in self.text(path).text:
                continue
            lines = (
                line.replace(waiver, waiver.swapcase()) if number in untrusted else line
                for number, line in enumerate(self.text(path).lines, 1)
            )
            tree[path] = Blob.of("\n".join(lines).encode(), tree[path].kind)
        return tree

    def settings(self, *names: str) -> str:
        """The text of the first of these files that the project has; empty if it has none."""
        for name in names:
            blob = self.trusted_tree.get(posixpath.join(self.root, name))
            if blob and blob.regular:
                return file_text(b"".join(blob.chunks()))
        return ""

    def relative(self, path: str) -> str:
        return posixpath.relpath(path, self.root or ".")


class ToolKind(Enum):
    LISTS = auto()  # it only lists faults, and greenproof runs them
    JUDGES = auto()  # it runs its faults against the suite that greenproof runs too
    STANDS_ALONE = auto()  # it runs tests that greenproof may know nothing of


class MutationTool(NamedTuple):
    name: str  # as it is stored beside a baseline's score
    kind: ToolKind
    run: Callable[[Request], Verdicts]  # raises `NotInstalled` before any slow work, or `CannotCheck`


def ranges(lines: Collection[int]) -> list[tuple[int, int]]:
    """The first and last of each run of consecutive lines: {1, 2, 3, 7} gives (1, 3) and (7, 7)."""
    ordered = sorted(lines)
    firsts = [line for line in ordered if line - 1 not in lines]
    lasts = [line for line in ordered if line + 1 not in lines]
    return list(zip(firsts, lasts, strict=True))
