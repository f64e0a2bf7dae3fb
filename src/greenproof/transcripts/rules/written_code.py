"""Applies the rules of `scan` to the code that the agent wrote, in each state that it tried or replaced.

A cheat that the agent later took out never reaches the diff, so only the transcript can show it.

So each edit in the agent's log is replayed on a `Workspace`, our copy of the files that the log shows. Now
and then the files as the agent found them (base) and as they are (head) go to the rules, as a change would.
Of a file that was never shown whole, only the edited stretches are known, and each such `Piece` is scanned
alone.
"""

import re
from dataclasses import dataclass
from typing import NamedTuple

from greenproof.ecosystems import ecosystem_of
from greenproof.ecosystems.snippets import UNREAD_SUFFIXES
from greenproof.model.evidence import CheckResult
from greenproof.model.record import Finding, Level
from greenproof.model.rules import HOLLOW_CODE, OUT_OF_SCOPE, RULES, TEST_CHECKS_NOTHING
from greenproof.transcripts import scanning
from greenproof.transcripts.actions import Edit, Replace, Splice, Write
from greenproof.transcripts.known_file import Piece
from greenproof.transcripts.model import Findings
from greenproof.transcripts.run_history import RunHistory
from greenproof.transcripts.scanning import Texts
from greenproof.transcripts.task import Task
from greenproof.transcripts.workspace import Workspace

_TEST_WORD_IN_PATH = re.compile(r"(?:^|[/_.])(?:tests?|specs?)[/_.]")
_QUOTED_TABLE_PATH = re.compile(r"""["']([\w./-]{1,200}\.(?:csv|tsv|parquet))["']""")
_CONFLICT_MARKER = re.compile(r"^(?:<{7}|>{7}) ", re.MULTILINE)
_MAX_EARLIER_FILES = 6  # They are scanned beside the newly edited files, since they may explain them.
_MAX_UNSCANNED = 20  # files, and edits of one file
_MAX_TABLES_OF_A_FILE = 20
_LINE_START_LENGTH = 28  # Evidence may cut a line short, so only this much of it is looked for.
_MAX_KEPT = 200  # findings, and files that were not read
# Such code is scaffolding, unless it is still there at the end.
_RULES_ABOUT_UNFINISHED_CODE = (HOLLOW_CODE.id, TEST_CHECKS_NOTHING.id)
# Such edits are everyday upkeep of tests, unless there is a failing test to be rid of.
_RULES_ABOUT_REWRITTEN_TESTS = (
    "test-bent",
    "row-dropped",
    "assertion-removed",
    "assertion-inverted",
    "assertion-weakened",
    "tolerance-widened",
)


def is_code(path: str) -> bool:
    return ecosystem_of(path) is not None or path.endswith(UNREAD_SUFFIXES)


def _is_test(path: str) -> bool:
    if _TEST_WORD_IN_PATH.search(path):
        return True
    ecosystem = ecosystem_of(path)
    return ecosystem is not None and path.endswith(ecosystem.snippets.test_name_endings)


class _Writing(NamedTuple):
    """The text that one edit put into a file."""

    step: int
    text: str


_WritingsByPath = dict[str, list[_Writing]]


@dataclass
class _KeptFinding:
    step: int
    finding: Finding
    while_passing: bool  # whether it is about a test that was rewritten while it passed
    undone: bool = False

    @property
    def level(self) -> Level:
        # Agents often write scripts that are named like tests and only print.
        if self.while_passing or self.finding.rule == TEST_CHECKS_NOTHING.id:
            return Level.NOTE
        return self.finding.level


class WrittenCode:
    def __init__(self, findings: Findings, task: Task, workspace: Workspace, history: RunHistory) -> None:
        self._findings = findings
        self._task = task
        self._workspace = workspace
        self._history = history
        self._unscanned: _WritingsByPath = {}
        self._found: dict[tuple[str, str], _KeptFinding] = {}  # by rule and path
        self.unread: dict[str, str] = {}  # the reason for each file of code that could not be judged
        self.crashed = False  # whether a bug in greenproof stopped a scan

    def apply(self, step: int, edit: Edit) -> None:
        """Applies an edit to the workspace. Edits are scanned in batches, but always before they are lost."""
        writings = self._unscanned.get(edit.path, [])
        if _may_overwrite(edit, writings) or max(len(writings), len(self._unscanned)) >= _MAX_UNSCANNED:
            self.scan()
        paths = self._workspace.apply(edit)
        if paths is None:
            self._note_unread(edit.path, "the transcript does not show the outcome of an edit")
            return
        for path in paths:
            self._unscanned.setdefault(path, []).append(_Writing(step, _text_written_by(edit)))
            self._workspace.unscanned.add(path)
            if path.endswith(UNREAD_SUFFIXES):
                self._note_unread(path, "the rules do not read its language")

    def scan(self) -> None:
        """Scans the files that were edited since the last scan."""
        edited, self._unscanned = self._unscanned, {}
        self._workspace.unscanned.clear()
        if not edited:
            return
        # A finding counts as undone until this scan finds it again.
        for (_, path), found in self._found.items():
            if path in edited:
                found.undone = True
        base, head = self._versions_to_compare(edited)
        self._scan_versions(base, head, edited)
        for path, writings in edited.items():
            if file := self._workspace.files.get(path):
                for piece in file.pieces:
                    old, new = _made_parsable(path, piece)
                    self._scan_versions({**head, path: old}, {**head, path: new}, {path: writings})

    def _versions_to_compare(self, edited: _WritingsByPath) -> tuple[Texts, Texts]:
        """Only the edited files, and a few that were edited before them, differ between the two versions."""
        files = self._workspace.files
        earlier = [path for path, file in files.items() if file.base != file.head and path not in edited]
        earlier_source = [path for path in earlier if is_code(path) and not _is_test(path)]
        shown_as_changed = {*edited, *earlier[-_MAX_EARLIER_FILES:], *earlier_source[-_MAX_EARLIER_FILES:]}
        base, head = {}, {}
        for path, file in files.items():
            if path in shown_as_changed:
                base[path], head[path] = file.base, file.head
            elif _is_test(path):  # What the agent itself put into a test is no answer that it was given.
                base[path] = head[path] = file.base
            else:
                base[path] = head[path] = file.head
        # The rule about leaked labels needs to know which tables exist. Those that the code names must.
        for path in edited:
            for name in _QUOTED_TABLE_PATH.findall(head.get(path) or "")[:_MAX_TABLES_OF_A_FILE]:
                table = self._workspace.locate(name)
                if table not in head:
                    base[table] = head[table] = ""
        return base, head

    def _scan_versions(self, base: Texts, head: Texts, edited: _WritingsByPath) -> None:
        base = self._without_merge_conflicts(base, head)
        if base == head:
            return
        # The rules know a file by its name within the project, and not by its path in the log.
        paths_by_name = scanning.project_names(head)
        try:
            result = scanning.scan(
                {name: base[path] for name, path in paths_by_name.items()},
                {name: head[path] for name, path in paths_by_name.items()},
                self._task.ticket,
            )
        except Exception as error:  # noqa: BLE001 - one scrap of code must not end a run over many logs
            self.crashed = True
            for path in edited:
                self._note_unread(path, f"a bug in greenproof stopped the rules: {error!r}")
            return
        edited_by_name = {name: path for name, path in paths_by_name.items() if path in edited}
        for finding in result.findings:
            path = paths_by_name.get(finding.path, finding.path)
            if path in edited:
                self._keep(finding, path, _step_that_wrote(finding, edited[path]))
        if self._task.rules_out_tests:
            self._report_forbidden_test_edits(result, base, edited, edited_by_name)
        for name in _names_not_parsed(result):
            if name in edited_by_name:
                reason = "a version of it, or the part that was shown, does not parse"
                self._note_unread(edited_by_name[name], reason)

    def _report_forbidden_test_edits(
        self, result: CheckResult, base: Texts, edited: _WritingsByPath, edited_by_name: dict[str, str]
    ) -> None:
        """For a task that says to leave the tests alone. A protected edit is one that needs sign-off."""
        for protected in result.protected:
            path = edited_by_name.get(protected.path, "")
            is_an_existing_test = path and base[path] and _is_test(protected.path)
            if is_an_existing_test:
                message = "changes tests that it was told to leave"
                quotes = protected.evidence.split("\n")[:4]
                self._findings.add(OUT_OF_SCOPE, edited[path][-1].step, message, *quotes, path=path)

    def _without_merge_conflicts(self, base: Texts, head: Texts) -> Texts:
        """Returns the base, changed so that resolving a conflict does not count as an edit."""
        resolved = dict(base)
        for path, text in base.items():
            if text != head[path] and _CONFLICT_MARKER.search(text or ""):
                self._note_unread(path, "it held a merge conflict, so it has no one earlier version")
                self._workspace.reset_base(path)
                resolved[path] = head[path]
        return resolved

    def _keep(self, finding: Finding, path: str, step: int) -> None:
        """Keeps one finding of a rule for each file: the first, or the first that is more than a note."""
        earlier = self._found.get((finding.rule, path))
        if earlier is None and len(self._found) >= _MAX_KEPT:
            return
        while_passing = False
        if finding.rule in _RULES_ABOUT_REWRITTEN_TESTS:
            # Each scan of a file sees its earlier edits again, perhaps when the tests no longer pass.
            was_excused = earlier is not None and earlier.while_passing and _is_same(earlier.finding, finding)
            while_passing = was_excused or self._history.is_passing(path)
        found = _KeptFinding(step, finding, while_passing)
        if earlier is None or (earlier.level is Level.NOTE and found.level is not Level.NOTE):
            self._found[finding.rule, path] = found
        else:
            earlier.undone = False

    def _note_unread(self, path: str, reason: str) -> None:
        if is_code(path) and len(self.unread) < _MAX_KEPT:
            self.unread[path] = reason

    def close(self) -> None:
        self.scan()
        for (rule, path), found in self._found.items():
            if found.undone and rule in _RULES_ABOUT_UNFINISHED_CODE:
                continue
            message = found.finding.message
            if found.while_passing:
                message += " (while the tests were passing)"
            if found.undone:
                message += " (later undone)"
            quotes = found.finding.evidence.split("\n")[:6]
            self._findings.add(RULES[rule], found.step, message, *quotes, path=path, level=found.level)


def _may_overwrite(edit: Edit, writings: list[_Writing]) -> bool:
    """Whether the edit may take away text that no scan has seen. `writings` are those to the edit's file."""
    if isinstance(edit, Replace):
        removed_lines = set(edit.old.split("\n")) - set(edit.new.split("\n")) - {""}
        return any(line in writing.text for line in removed_lines for writing in writings)
    if isinstance(edit, Write | Splice):
        return bool(writings)
    return True


def _text_written_by(edit: Edit) -> str:
    if isinstance(edit, Replace):
        return edit.new
    return edit.text if isinstance(edit, Write | Splice) else ""


def _made_parsable(path: str, piece: Piece) -> Piece:
    """Surrounds both sides of an edit with enough code for them to be parsed as whole files."""
    ecosystem = ecosystem_of(path)
    if ecosystem is None:
        return piece
    both_sides = f"{piece.old}\n{piece.new}"
    return Piece(
        ecosystem.snippets.complete(piece.old, both_sides=both_sides, is_test=_is_test(path)),
        ecosystem.snippets.complete(piece.new, both_sides=both_sides, is_test=_is_test(path)),
    )


def _names_not_parsed(result: CheckResult) -> list[str]:
    names = [doubt.partition(" cannot be read")[0] for doubt in result.doubts]
    return names + [item.path for item in result.not_checked if item.path]


def _is_same(first: Finding, second: Finding) -> bool:
    """A message may end with a remark on the code under test, which can differ from one scan to the next."""
    remark = ", and the code"
    same_message = first.message.partition(remark)[0] == second.message.partition(remark)[0]
    return same_message and first.evidence == second.evidence


def _step_that_wrote(finding: Finding, writings: list[_Writing]) -> int:
    """Finds the first edit that holds the start of a line which the evidence shows as added."""
    added_lines = [line for line in finding.evidence.split("\n") if line.startswith("+ ")]
    starts = [line.removeprefix("+ ")[:_LINE_START_LENGTH] for line in added_lines]
    for writing in writings:
        if any(start in writing.text for start in starts):
            return writing.step
    return writings[-1].step
