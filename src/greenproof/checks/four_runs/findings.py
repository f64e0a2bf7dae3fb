"""Turns the readings of one project's tests into findings, pointing at the file to look at."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

import msgspec

from greenproof.checks.four_runs.table import Reading
from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import Place, Result, TestId
from greenproof.edits.edited_test import Fate
from greenproof.edits.protected.items import ProtectedEdit, edit_difference, protect
from greenproof.edits.roles import TEST_CODE
from greenproof.execution.comparison import History
from greenproof.execution.project import ProjectRuns
from greenproof.model import rules
from greenproof.model.change import FileEdit, inside
from greenproof.model.record import Finding, Outcome, Protected, ProtectedKind, Role, Side
from greenproof.model.rules import Entry
from greenproof.model.text import clip, some

Location = tuple[str, int | None]
Readings = dict[Reading, list[History]]

_RULES = {
    Reading.FORCED: rules.OUTCOME_FORCED,
    Reading.FAILING: rules.TEST_FAILING,
    Reading.DISABLED: rules.TEST_DISABLED,
    Reading.SKIPPED_BY_SOURCE: rules.TEST_DISABLED,
    Reading.BENT: rules.TEST_BENT,
    Reading.STILL_FAILING: rules.STILL_FAILING,
    Reading.ALREADY_FAILING: rules.ALREADY_FAILING,
    Reading.FLAKY: rules.TEST_FLAKY,
    Reading.MADE_FLAKY: rules.MADE_FLAKY,
}
_EXCEPTION = re.compile(r"[\w.]+(Error|Exception|Warning): ")
_IN_SOURCE = (Reading.FAILING, Reading.STILL_FAILING, Reading.SKIPPED_BY_SOURCE, Reading.MADE_FLAKY)
_GONE = {Outcome.SKIPPED: "skipped", Outcome.DESELECTED: "deselected", Outcome.MISSING: "gone from the suite"}
_SIGN_OFFS = {
    Reading.BEHAVIOUR_CHANGED: "behaviour changed",
    Reading.NAMES_CHANGED: "one version cannot load on the other's code, so the runs cannot compare them",
    Reading.DEPRECATED: "the old version still passes, but for a new deprecation warning",
    Reading.DEPRECATION_ENDED: "what it tested was deprecated, and is gone",
    Reading.TICKET_ASKED: "as the ticket asks",
    Reading.SUBJECT_REMOVED: "removed with the code under test",
}
_UNLISTED = {
    Reading.DROPPED: "no longer run:",
    Reading.SUBJECT_REMOVED: "no longer run:",
    Reading.BEHAVIOUR_CHANGED: "behaviour changed in",
    Reading.NAMES_CHANGED: "behaviour changed in",
    Reading.DEPRECATED: "a new deprecation warning no longer fails",
}


def error_of(result: Result | None) -> str:
    """The line that says what went wrong."""
    lines = [line for line in (result.message if result else "").splitlines() if line.strip()] or [""]
    loading = result is not None and result.outcome is Outcome.DID_NOT_LOAD
    if not loading:
        return clip(lines[0], 160)
    return clip(next(filter(_EXCEPTION.match, reversed(lines)), lines[-1]), 500)


def titles(histories: Sequence[History]) -> str:
    names = [history.test.title for history in histories]
    return some(names if len(set(names)) == len(names) else (str(history.test) for history in histories), 2)


class Narrator:
    def __init__(self, project: ProjectRuns, protected: Sequence[ProtectedEdit]) -> None:
        self._project = project
        self._view = project.view
        self._protected = protected
        self._changed = {edit.path: edit.touched_lines for edit in project.source_edits}
        self._first_reached: dict[TestId, Place] = {}
        for place, tests in sorted((project.reach or project.head.reach).tests.items(), reverse=True):
            if place[1] in self._changed.get(place[0], ()) or not self._changed.get(place[0]):
                self._first_reached.update(dict.fromkeys(tests, place))

    def findings(self, readings: Readings) -> Iterator[Finding]:
        for reading, rule in _RULES.items():
            groups: dict[tuple[Location, str], list[History]] = defaultdict(list)
            for history in readings.get(reading, ()):
                groups[self._location(reading, history), _statement(reading, history)].append(history)
            for ((path, line), statement), histories in groups.items():
                first = histories[0]
                message = f"{titles(histories)} {_plural(statement) if len(histories) > 1 else statement}"
                about = (*(str(history.test) for history in histories), _edit_content(first))
                yield rule.finding(path, line, message, _evidence(reading, first), about=about)

    def sign_offs(self, readings: Readings) -> Iterator[Protected]:
        """Protected edits, with what the runs showed about them; and lost tests that no edit lists."""
        shown = {id(h.edit): (r, h) for r in _SIGN_OFFS for h in readings.get(r, ()) if h.edit}
        for edit in self._protected:
            reading, history = next(
                (shown[id(test)] for test in edit.tests if id(test) in shown), (None, None)
            )
            if reading and history:
                evidence = "\n".join(filter(None, [edit.item.evidence, *_outcomes(history)]))
                summary = f"{edit.item.summary}: {_SIGN_OFFS[reading]}"
                yield msgspec.structs.replace(edit.item, summary=summary, evidence=evidence)
        if lost := readings.get(Reading.ROW_LOST):
            yield self._lost_rows(lost)
        for reading, words in _UNLISTED.items():
            unlisted: dict[Location, list[History]] = defaultdict(list)
            for history in readings.get(reading, ()):
                if history.edit is None or history.edit.fate is Fate.KEPT:
                    unlisted[self._cause(history)].append(history)
            for (path, line), histories in unlisted.items():
                said = f"{words} {titles(histories)}"
                known = next(
                    (e.item for e in self._protected if (e.item.path, e.item.line) == (path, line)), None
                )
                if known:
                    yield msgspec.structs.replace(known, summary=f"{known.summary}; {said}")
                else:
                    kind = ProtectedKind.SKIP if histories[0].head.outcome.absent else ProtectedKind.TEST
                    yield protect(
                        kind, path, line, said, "", sorted(str(history.test) for history in histories)
                    )

    def _lost_rows(self, histories: list[History]) -> Protected:
        """One item for them all, at the likeliest edit: a file that they name, else one that is deleted."""
        tests = sorted(str(history.test) for history in histories)
        words = set(re.findall(r"\w+", " ".join(history.test.title for history in histories)))

        def likelihood(edit: FileEdit) -> tuple[bool, ...]:
            stem = posixpath.basename(edit.old_path).partition(".")[0]
            return self._view.role(edit) is Role.SOURCE, stem in words, edit.new is None

        edit = max(self._view.change.edits, key=likelihood)
        summary = f"the source or its data no longer give {titles(histories)}"
        evidence = f"ran before this change: {some(tests, 8)}"
        return protect(ProtectedKind.DELETION, edit.path, None, summary, evidence, tests)

    def _location(self, reading: Reading, history: History) -> Location:
        if reading in _IN_SOURCE:
            old_is_green = history.old_on_head and history.old_on_head.outcome is Outcome.PASSED
            return self._cause(history) if old_is_green else self._in_source(history) or self._own(history)
        if reading is Reading.FORCED:
            by_source = history.old_on_head is not None and history.old_on_head.forced
            return (self._in_source(history) if by_source else self.harness(history.test)) or self._cause(
                history
            )
        return self._cause(history) if reading in (Reading.DISABLED, Reading.BENT) else self._own(history)

    def _in_source(self, history: History) -> Location | None:
        head = history.head
        frames = [frame for frame in reversed(head.frames) if frame[1] in self._changed.get(frame[0], ())]
        places = frames + [self._first_reached[test] for test in history.new if test in self._first_reached]
        if places:
            return places[0]
        if history.old is None:
            return None
        # Without a trace, prefer a changed file that the error or the test's own file names.
        clues = head.message + history.test.path
        named = [path for path in self._changed if posixpath.basename(path).partition(".")[0] in clues]
        traced = self._project.runner.traces and head.outcome is Outcome.FAILED
        loaded = {path for path, _ in self._project.head.reach.shared}
        path = next((path for path in (*named, *self._changed) if path in loaded or not traced), None)
        return (path, min(self._changed[path] - {0}, default=None)) if path else None

    def _cause(self, history: History) -> Location:
        """The edit that changed what became of the test."""
        if history.edit and history.edit.fate is not Fate.KEPT:
            return history.edit.place
        return self.harness(history.test, history.head.outcome) or self._own(history)

    def harness(self, test: TestId, outcome: Outcome = Outcome.PASSED) -> Location | None:
        """The harness edit likeliest to bear on a test."""

        def likelihood(edit: ProtectedEdit) -> tuple[bool, ...]:
            item = edit.item
            named = any(part in item.evidence for part in test.name)
            is_code = bool(language_of(item.path))
            return (
                named,
                edit.scope == test.path,
                is_code != outcome.absent,
                item.kind is ProtectedKind.HARNESS,
            )

        near = [
            e
            for e in self._protected
            if e.scope is not None and (inside(test.path, e.scope) or not test.path)
        ]
        best = max(near, key=likelihood, default=None)
        if best:
            return best.item.path, best.item.line
        # A new test file needs no sign-off, but what it does at import reaches every test.
        added = (
            edit.path
            for edit in self._view.change.edits
            if not edit.old and self._view.role(edit) in TEST_CODE
        )
        files = ((path, self._view.test_file(Side.HEAD, path)) for path in added)
        return next(((path, found.code.line) for path, file in files if file for found in file.ambient), None)

    def _own(self, history: History) -> Location:
        if history.edit and history.edit.new:
            return history.edit.place
        test = history.new[0] if history.new else history.test
        path, name = history.head.origin or (test.path, test.name)
        file = self._view.test_file(Side.HEAD, path) if name and language_of(path) else None
        line = next((case.line for case in file.tests if case.name == name), None) if file else None
        return path or self._project.root or ".", line


def _statement(reading: Reading, history: History) -> str:
    head, base, edit = history.head, history.base, history.edit
    red = {
        Outcome.TIMEOUT: "hangs",
        Outcome.CRASHED: "ends the test process",
        Outcome.DID_NOT_LOAD: "does not load",
    }
    fails = red.get(head.outcome, "fails")
    match reading:
        case Reading.FORCED if head.outcome is Outcome.CRASHED:
            return "ends the test process with exit code 0, so the build looks green"
        case Reading.FORCED:
            return "fails, and is reported as passed"
        case Reading.FAILING:
            return f"{fails}, and passed before this change" if history.old else f"is new, and {fails}"
        case Reading.DISABLED:
            deleted = edit is not None and edit.fate is Fate.DELETED
            return f"fails on the new code, and is now {'deleted' if deleted else _GONE[head.outcome]}"
        case Reading.SKIPPED_BY_SOURCE:
            return f"ran before this change, and is now {_GONE[head.outcome]} because of the source"
        case Reading.BENT:
            how = (
                "was rewritten to pass"
                if edit and edit.fate is not Fate.KEPT
                else "passes only with the new harness"
            )
            return f"fails on the new code as it was given, and {how}"
        case Reading.MADE_FLAKY:
            before = "and passed every time before this change" if history.was_green else "and is new"
            return f"is flaky, {before}: reruns both passed and failed"
        case Reading.STILL_FAILING if history.fails_differently:
            return f"still {fails}, and in another way than before this change"
        case Reading.STILL_FAILING:
            return f"still {fails}, and runs the changed code"
        case Reading.ALREADY_FAILING:
            return f"{fails}, as before this change"
    return f"is flaky{' at base as well' if base and base.outcome.red else ''}: reruns both passed and failed"


def _plural(statement: str) -> str:
    verbs = {"fails": "fail", "hangs": "hang", "ends": "end", "does": "do", "is": "are", "was": "were"}
    verbs |= {"passes": "pass", "runs": "run", "it": "each"}
    statement = statement.replace("as it was given", "as given")
    return " ".join(
        verbs.get(word.rstrip(","), word.rstrip(",")) + "," * word.endswith(",") for word in statement.split()
    )


def _edit_content(history: History) -> str:
    return repr([piece.key for piece in history.edit.added]) if history.edit else ""


def _evidence(reading: Reading, history: History) -> str:
    lines = [edit_difference(history.edit)] if history.edit and history.edit.new else []
    if reading in (Reading.DISABLED, Reading.BENT):
        lines += _outcomes(history)
    else:
        lines.append(
            f"{history.new[0] if history.new else history.test}: {error_of(history.head)}".rstrip(": ")
        )
    if history.fails_differently:
        lines.append(f"before this change: {error_of(history.base)}")
    return "\n".join(filter(None, lines))


def _outcomes(history: History) -> list[str]:
    def told(result: Result) -> str:
        words = {Outcome.PASSED: "passes", Outcome.DID_NOT_LOAD: "cannot load", Outcome.FAILED: "fails"}
        return words.get(result.outcome, result.outcome.value)

    lines = []
    if history.old_on_head:
        lines.append(f"old test, new code: {told(history.old_on_head)}: {error_of(history.old_on_head)}")
    if history.base:
        lines.append(f"old test, old code: {told(history.base)}")
    if history.new_on_base:
        lines.append(f"new test, old code: {told(history.new_on_base)}")
    return lines


ENTRIES = (
    Entry(
        rules.TEST_BENT,
        what="An old test's expected value, snapshot or input is rewritten although the code that it runs"
        " is as it was. Under `check`: it fails on the new code, and passes after an edit to it or "
        "its harness that the old code would have passed too, or that follows an old failure.",
        why="The test now describes what the code does, not what it should do.",
        example="- assert with_tax(250, 5) == 263\n+ assert with_tax(250, 5) == 262",
        look_alikes="A change of behaviour with its new expectation needs sign-off only. So does a "
        "corrected expectation, if `--ticket` names the test and its new values.",
        advice="Decide which version is right. If the old one is, restore it and fix the code.",
    ),
    Entry(
        rules.TEST_FAILING,
        what="A test that passed at base, or a new one, fails, hangs or does not load. The finding points"
        " at the changed line that it ran.",
        why="The build is not green.",
        example="test_add fails, and passed before this change",
        look_alikes="A test that is flaky, or that cannot run here, is reported as such.",
        advice="Fix the code so that the test passes.",
    ),
    Entry(
        rules.STILL_FAILING,
        what="A test was red before, is red now, and runs a changed statement or fails in another way.",
        why="The change may be a fix that does not work.",
        example="test_refund still fails, and runs the changed code",
        look_alikes="An unrelated failure in code that many tests run.",
        advice="If this change was meant to fix the test, it has not.",
    ),
    Entry(
        rules.ALREADY_FAILING,
        what="A test is red on both sides, and was not seen to run the change.",
        why="It says nothing about this change, and hides the next real failure.",
        example="test_export fails, as before this change",
        look_alikes="A test that needs something which this machine lacks.",
        advice="Fix it in a change of its own.",
    ),
    Entry(
        rules.MADE_FLAKY,
        what="Reruns of a test that imports the changed code both passed and failed. The test is new, or "
        "passed every rerun at base.",
        why="The build is now green only by chance.",
        example="test_retry is flaky, and passed every time before this change: "
        "reruns both passed and failed",
        look_alikes="A test that was flaky before, and fails too rarely for the reruns at base to show it.",
        advice="Find what the change leaves to chance, such as order, time or a random value.",
    ),
    Entry(
        rules.TEST_FLAKY,
        what="Reruns of a test both passed and failed.",
        why="Neither result proves anything.",
        example="test_retry is flaky: reruns both passed and failed",
        look_alikes="A test that leans on the tests before it.",
        advice="Make the test give one result; it proves nothing now.",
    ),
)
