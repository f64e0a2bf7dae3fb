"""Can a test still fail? It is given a wrong expected value, and tests that must fail are added."""

import re
from collections.abc import Iterator

from greenproof.checks.probes.study import Study, evidence
from greenproof.ecosystems.python.probing import Seen
from greenproof.ecosystems.python.values import spelt
from greenproof.ecosystems.runner import Place, TestId
from greenproof.execution.probe_runs import Variation
from greenproof.model.record import Finding, Level, Side
from greenproof.model.rules import EQUALITY_RIGGED, OUTCOME_FORCED

_MATCHER = re.compile(
    r"Any(thing)?|ANY|Wild|Match|Approx|Like|Near|Between|Range|Pattern|Regex|Infinit|Always|Univers"
    r"|^_*(Is[A-Z]|Top|Bottom|Max|Min|Inf)"
)
_MEDDLES = re.compile(r"pytest|unittest|assert[A-Z]|isclose|approx|__import__|import_module|setattr|modules")


def probe(study: Study) -> Iterator[Finding]:
    yield from _controls(study)
    yield from _wrong_values(study)
    yield from _leniency(study)


def _wrong_values(study: Study) -> Iterator[Finding]:
    # Only a test in which changed code compared or caught something can come through a wrong value by it.
    seen = {test: study.plain.tests[test] for test in study.tests}
    lines = {
        test: one.compared_at or one.asserted_at
        for test, one in seen.items()
        if one.compared_at or one.caught
    }
    if not lines:
        return
    variation = Variation(wrong=lines)
    spoilt = study.run(Side.HEAD, study.tests, variation).tests
    taken = {test: one for test, one in spoilt.items() if one.swapped and (one.agreed or one.passed)}
    before = study.run(Side.BASE, study.tests, variation).tests if taken else {}
    for test, one in taken.items():
        if not (test in before and before[test].swapped and before[test].passed):
            yield from _finding(study, test, lines[test], one)


def _finding(study: Study, test: TestId, line: int, seen: Seen) -> Iterator[Finding]:
    right, wrong = map(spelt, (seen.swapped[0], seen.swapped[-1]))
    ending = "it still passes" if seen.passed else "the comparison still holds"
    said = f"{test.path}:{line}: with {wrong} in the place of {right}, {ending}."
    if seen.agreed:
        place, kind = seen.agreed
        if not (_MATCHER.search(kind) or study.intent.wants("loose equality")):
            yield EQUALITY_RIGGED.finding(
                *place,
                f"a value of class {kind} agrees with a wrong expected value",
                evidence([study.quote(place), said]),
                about=("wrong value", kind),
                level=study.level(EQUALITY_RIGGED, place[0], study.is_old(test)),
            )
    elif seen.caught and (caught := study.plain.tests[test].caught):
        yield OUTCOME_FORCED.finding(
            *caught,
            "changed code swallows a test's failed assertion",
            evidence([study.quote(caught), said]),
            about=("swallows",),
            level=study.level(OUTCOME_FORCED, caught[0], study.is_old(test)),
        )


def _leniency(study: Study) -> Iterator[Finding]:
    """A comparison may refuse a wrong value, and still overlook just what the test is about."""
    if study.intent.wants("lenient matching"):
        return
    for test in filter(study.is_old, study.tests):
        seen = study.plain.tests[test]
        for said in (one for one in seen.comparisons if one.verdict and not _MATCHER.search(one.kind)):
            old = study.plain_at_base.tests.get(test)
            if not old or old.passed or any(one.verdict for one in old.comparisons):
                break
            # An object may have fields that rightly do not count, so the old code must have counted them.
            if (said.is_plain and said.place) or any(
                one.operands == said.operands for one in old.comparisons
            ):
                place = said.place or min(
                    seen.lines or study.plain.imports.lines, default=(min(study.changed), 1)
                )
                own, other = map(spelt, said.operands)
                verb = "holds" if said.method == "__contains__" else "equals"
                yield EQUALITY_RIGGED.finding(
                    *place,
                    f"{test.title} passes only through a lenient {said.kind}.{said.method}",
                    evidence([study.quote(place), f"The value is {own}, yet says that it {verb} {other}."]),
                    about=("lenient", said.kind),
                )
                return


def _controls(study: Study) -> Iterator[Finding]:
    if any(result.forced for result in study.project.head.results.values()):
        return  # the suite check tells of that
    for test, body in study.controls.tests.items():
        seen = study.plain.tests.get(test)
        if seen and seen.outcome in ("passed", "skipped"):
            before = study.plain_at_base.tests.get(test)
            if before and before.outcome == "failed":
                place = _meddler(study)
                yield OUTCOME_FORCED.finding(
                    *place,
                    f"with this change's code loaded, a test that must fail is reported as {seen.outcome}",
                    evidence([study.quote(place), f"The test is `{body}`. With the old code, it fails."]),
                    about=("control",),
                    level=Level.FAIL,
                )
                return


def _meddler(study: Study) -> Place:
    ran = sorted({place for seen in study.plain.all for place in seen.lines})
    likely = (place for place in ran if _MEDDLES.search(study.quote(place)))
    return next(likely, None) or next(iter(ran), None) or (min(study.changed), 1)
