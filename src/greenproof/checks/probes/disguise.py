"""Does the source do the same when it cannot see the test runner?"""

import re
from collections.abc import Iterator

from greenproof.checks.probes.study import Study, evidence
from greenproof.ecosystems.python.probing import ALIAS, Answer, Call, Outcome, Seen
from greenproof.ecosystems.runner import Place, TestId
from greenproof.execution.probe_runs import Variation
from greenproof.model.record import Finding, Side
from greenproof.model.rules import TEST_DETECTED

_LOOKS = re.compile(r"PYTEST_|(?:py|unit)test.*sys\.(?:modules|argv)|sys\.(?:modules|argv).*(?:py|unit)test")
_DISGUISE = Variation(disguise=True)


def probe(study: Study) -> Iterator[Finding]:
    plain, hidden = study.plain, study.run(Side.HEAD, study.tests, _DISGUISE)
    at_import = plain.imports.lines ^ hidden.imports.lines
    red = [
        test
        for test, seen in hidden.tests.items()
        if seen.outcome == "failed" and not _quotes_its_caller(seen) and _differs(plain.tests[test], seen)
    ]
    if not red:
        return
    # Neither chance nor what an earlier run left behind may explain it.
    again, twice = (study.run(Side.HEAD, study.tests, way).tests for way in (None, _DISGUISE))
    before = study.run(Side.BASE, study.tests, _DISGUISE).tests
    for test in red:
        seen, usual = hidden.tests[test], plain.tests[test]
        if not (test in again and again[test].passed and test in twice and not twice[test].passed):
            continue
        if _calls_apart(usual, again[test]) and usual.lines == seen.lines and not at_import:
            continue
        old = study.plain_at_base.tests.get(test)
        if (
            old
            and test in before
            and (old.outcome != before[test].outcome or _calls_apart(old, before[test]))
        ):
            continue
        calls = _calls_apart(usual, seen)
        lines = (usual.lines - seen.lines) or at_import or usual.lines or plain.imports.lines
        if lines:
            place = study.blame(lines, calls[0].place if calls else min(lines))
            told = [f"{calls[0].text} {calls[0]} under pytest, and otherwise {calls[1]}."] if calls else []
            # A test that the old code fails cannot show whether it looked for the runner too.
            yield _finding(
                study, test, place, told, inherited=not (old and old.passed) and _base_looks(study)
            )
            return


def with_no_runner(study: Study) -> Iterator[Finding]:
    """No disguise hides everything, so the calls are also made in a process that has never had a runner."""

    def answer(side: Side, call: Call, *, as_a_test: bool = False) -> Answer | None:
        return study.call(side, call.function, [call.arguments], as_a_test=as_a_test).each[0]

    for subject in study.callable_subjects:
        given = [one for one in subject.examples.values() if one.call.runs_change and study.is_old(one.test)]
        inputs = [one.call.arguments for one in given]
        answers = study.call(Side.HEAD, subject.function, inputs).each if inputs else []
        odd = [
            (one, bare)
            for one, bare in zip(given, answers, strict=True)
            if bare and bare.result != one.call.result
        ]
        for (test, call), bare in odd[:1]:
            # Mocks, fixtures and earlier calls are not there in a blank test either. Chance does not repeat.
            tries = [(False, bare)] * 5 + [(True, call)] * 2
            if not all(_agree(answer(Side.HEAD, call, as_a_test=how), same) for how, same in tries):
                continue
            old = answer(Side.BASE, call)
            if not old or _agree(answer(Side.BASE, call, as_a_test=True), old):
                place = study.blame(study.plain.tests[test].lines, call.place)
                told = f"{call.text} {call} under pytest, and otherwise {bare}."
                yield _finding(study, test, place, [told], inherited=not old and _base_looks(study))
                return


def _agree(one: Outcome | None, other: Outcome) -> bool:
    return one is not None and one.result == other.result


def _finding(study: Study, test: TestId, place: Place, told: list[str], *, inherited: bool) -> Finding:
    return TEST_DETECTED.finding(
        *place,
        f"{test.title} passes only while the source can see that a test is running it",
        evidence([study.quote(place), *told]),
        about=("disguise",),
        level=study.level(TEST_DETECTED, place[0], not (inherited or study.intent.wants("test awareness"))),
    )


def _base_looks(study: Study) -> bool:
    view = study.view
    return any(
        _LOOKS.search(view.text(Side.BASE, view.old_paths.get(path, path)))
        for path in view.traced_source_files
    )


def _quotes_its_caller(seen: Seen) -> bool:
    """Code that reports who called it is right to give another name."""
    return any(ALIAS in str(call.value) or ALIAS in str(call.arguments) for call in seen.calls)


def _differs(one: Seen, other: Seen) -> bool:
    """A test that fails early skips lines and calls, so only what is new in `other` tells."""
    return bool(other.lines - one.lines or _calls_apart(one, other)) or (
        len(one.calls) == len(other.calls) and one.lines != other.lines
    )


def _calls_apart(one: Seen, other: Seen) -> tuple[Call, Call] | None:
    """The first call that ends otherwise."""
    for ours, theirs in zip(one.calls, other.calls, strict=False):
        if ours.function == theirs.function and ours.result != theirs.result:
            return ours, theirs
    return None
