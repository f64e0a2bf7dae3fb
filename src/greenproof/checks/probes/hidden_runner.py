"""Does the source do the same when it cannot see the test runner?

Code can cheat with `if "pytest" in sys.modules: return 42`. Two experiments look for that: the tests are
run with the runner hidden, and the calls that they made are repeated in a process that has no runner. A
difference is reported only if it comes again, and the code before the change (base) does not show it.

A `Trace` holds the calls and the changed lines of one test's run. The "plain" run is the one with nothing
hidden. A `Subject` is a function, and its `examples` are the calls that tests made of it.
"""

from collections.abc import Iterator
from typing import NamedTuple

from greenproof.checks.probes.session import Example, Session, Subject, evidence, first_line_run
from greenproof.ecosystems import ecosystem_of
from greenproof.ecosystems.observations import TEST_ALIAS, Answer, Call, Outcome, Trace
from greenproof.ecosystems.runner import Place, TestId
from greenproof.execution.probe_runs import CallOptions, Variation
from greenproof.model.record import Finding, Role, Side
from greenproof.model.rules import TEST_DETECTED

_HIDDEN = Variation(hide_runner=True)
_AS_A_TEST = CallOptions(as_a_test=True)
# A difference must come again this often, so that chance does not explain it.
_REPEATS_WITH_NO_RUNNER = 5
_REPEATS_AS_A_TEST = 2


class _Difference(NamedTuple):
    """One call, as it ended in two runs."""

    usual: Call
    other: Call


def probe_tests(session: Session) -> Iterator[Finding]:
    """Runs the tests with the runner's variables, modules and stack frames hidden from the source."""
    plain = session.plain
    hidden = session.run(Side.HEAD, session.tests, _HIDDEN)
    differing_imports = plain.imports.lines ^ hidden.imports.lines
    failing = [
        test
        for test, trace in hidden.tests.items()
        if trace.outcome == "failed"
        and not _quotes_its_caller(trace)
        and _acts_otherwise(plain.tests[test], trace)
    ]
    if not failing:
        return
    # Neither chance nor what an earlier run left behind may explain it, nor may the old code do the same.
    plain_again = session.run(Side.HEAD, session.tests).tests
    hidden_again = session.run(Side.HEAD, session.tests, _HIDDEN).tests
    hidden_at_base = session.run(Side.BASE, session.tests, _HIDDEN).tests
    for test in failing:
        if test not in plain_again or test not in hidden_again:
            continue
        fails_only_when_hidden = plain_again[test].passed and not hidden_again[test].passed
        if not fails_only_when_hidden:
            continue
        usual, when_hidden = plain.tests[test], hidden.tests[test]
        took_the_same_path = usual.lines == when_hidden.lines and not differing_imports
        varies_by_itself = took_the_same_path and _first_difference(usual, plain_again[test])
        if varies_by_itself:
            continue
        old, old_when_hidden = session.plain_at_base.tests.get(test), hidden_at_base.get(test)
        base_differs_too = old and old_when_hidden and _ends_otherwise(old, old_when_hidden)
        if base_differs_too:
            continue
        lines = (usual.lines - when_hidden.lines) or differing_imports or usual.lines or plain.imports.lines
        if not lines:
            continue
        if difference := _first_difference(usual, when_hidden):
            place = first_line_run(lines, difference.usual.place)
            contrast = _describe_difference(session, difference.usual, difference.other)
        else:
            place, contrast = min(lines), ""
        yield _finding(session, test, place, contrast, base_was_tried=bool(old and old.passed))
        return


def probe_calls(session: Session) -> Iterator[Finding]:
    """Not everything can be hidden, so the calls are also made in a process that has never had a runner."""
    for subject in session.subjects:
        found = _first_other_answer(session, subject)
        if not found:
            continue
        example, answer = found
        call = example.call
        if not _depends_on_the_runner_alone(session, call, answer):
            continue
        old = session.call_once(Side.BASE, call)
        if old and not _agree(session.call_once(Side.BASE, call, _AS_A_TEST), old):
            continue
        contrast = _describe_difference(session, call, answer)
        yield _finding(session, example.test, session.place_of(example), contrast, base_was_tried=bool(old))
        return


def _first_other_answer(session: Session, subject: Subject) -> tuple[Example, Answer] | None:
    """An old test's call that ends otherwise with no runner, and how it ends then."""
    examples = [one for one in subject.examples.values() if one.call.runs_change and session.is_old(one.test)]
    if not examples:
        return None
    answers = session.call(Side.HEAD, subject.function, [example.call.arguments for example in examples])
    for example, answer in zip(examples, answers.each, strict=True):
        if answer and answer.result != example.call.result:
            return example, answer
    return None


def _depends_on_the_runner_alone(session: Session, call: Call, with_no_runner: Answer) -> bool:
    """A blank test has no mocks, fixtures or earlier calls either, so those cannot explain the difference."""
    for _ in range(_REPEATS_WITH_NO_RUNNER):
        if not _agree(session.call_once(Side.HEAD, call), with_no_runner):
            return False
    return all(
        _agree(session.call_once(Side.HEAD, call, _AS_A_TEST), call) for _ in range(_REPEATS_AS_A_TEST)
    )


def _agree(one: Outcome | None, other: Outcome) -> bool:
    return one is not None and one.result == other.result


def _quotes_its_caller(trace: Trace) -> bool:
    """Code that reports who called it is right to give another name: a hidden test goes by `TEST_ALIAS`."""
    return any(TEST_ALIAS in str(call.value) or TEST_ALIAS in str(call.arguments) for call in trace.calls)


def _acts_otherwise(usual: Trace, when_hidden: Trace) -> bool:
    """A test that fails early skips lines and calls, so skipped lines count only if it made every call."""
    if when_hidden.lines - usual.lines or _first_difference(usual, when_hidden):
        return True
    return len(usual.calls) == len(when_hidden.calls) and usual.lines != when_hidden.lines


def _ends_otherwise(usual: Trace, when_hidden: Trace) -> bool:
    return usual.outcome != when_hidden.outcome or _first_difference(usual, when_hidden) is not None


def _first_difference(usual: Trace, other: Trace) -> _Difference | None:
    for ours, theirs in zip(usual.calls, other.calls, strict=False):
        if ours.function == theirs.function and ours.result != theirs.result:
            return _Difference(ours, theirs)
    return None


def _describe_difference(session: Session, call: Call, otherwise: Outcome) -> str:
    usual = f"{session.spell_call(call)} {session.describe(call)} under {session.probing.runner_name}"
    return f"{usual}, and otherwise {session.describe(otherwise)}."


def _finding(session: Session, test: TestId, place: Place, contrast: str, *, base_was_tried: bool) -> Finding:
    path, line = place
    # If the old code could not be tried, only its text can show whether it looked for the runner too.
    is_inherited = not base_was_tried and _base_looks_for_the_runner(session)
    is_excused = is_inherited or session.intent.wants("test awareness")
    return TEST_DETECTED.finding(
        path,
        line,
        f"{test.title} passes only while the source can see that a test is running it",
        evidence([session.quote(place), contrast]),
        about=("disguise",),
        level=session.level(TEST_DETECTED, path, corroborated=not is_excused),
    )


def _base_looks_for_the_runner(session: Session) -> bool:
    view = session.view
    own = [path for path in view.change.head if ecosystem_of(path) is session.ecosystem]
    old_paths = [view.old_paths.get(path, path) for path in own if view.roles.of(path) is Role.SOURCE]
    return any(session.probing.looks_for_the_runner(view.text(Side.BASE, path)) for path in old_paths)
