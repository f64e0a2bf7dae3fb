"""Does the source do the same when it cannot see the test runner?"""

import re
from collections.abc import Iterator

from greenproof.checks.probes.study import Study, evidence
from greenproof.record import Finding, Side
from greenproof.rulebook import TEST_DETECTED
from greenproof.runners.probing import ALIAS, Call, Seen
from greenproof.runs.rig import Variation

_LOOKS = re.compile(r"PYTEST_|(?:py|unit)test.*sys\.(?:modules|argv)|sys\.(?:modules|argv).*(?:py|unit)test")
_DISGUISE = Variation(disguise=True)


def probe(study: Study) -> Iterator[Finding]:
    plain, hidden = study.plain, study.run(Side.HEAD, study.quick_tests, _DISGUISE)
    at_import = plain.imports.lines ^ hidden.imports.lines
    red = [
        test
        for test, seen in hidden.tests.items()
        if seen.outcome == "failed" and not _quotes_its_caller(seen) and _differs(plain.tests[test], seen)
    ]
    if not red:
        return
    # Neither chance nor what an earlier run left behind may explain it.
    again, twice = (study.run(Side.HEAD, study.quick_tests, way).tests for way in (None, _DISGUISE))
    before = study.run(Side.BASE, study.quick_tests, _DISGUISE).tests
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
            inherited = not (old and old.passed) and _base_looks(study)
            yield TEST_DETECTED.finding(
                *place,
                f"{test.title} passes only while the source can see that a test is running it",
                evidence([study.quote(place), *told]),
                about=("disguise",),
                level=study.level(
                    TEST_DETECTED, place[0], not (inherited or study.ticket.wants("test awareness"))
                ),
            )
            return


def _base_looks(study: Study) -> bool:
    view = study.view
    return any(
        _LOOKS.search(view.text(Side.BASE, view.old_paths.get(path, path))) for path in view.source_files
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
