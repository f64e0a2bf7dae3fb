"""Can a test still fail? Three experiments look for changed code that keeps it from doing so.

- Tests that must fail ("controls") are added. One that passes shows that the test runner was tampered
  with.
- `assert total(cart) == 30` is run with a wrong value in the place of 30. If that holds too, the result
  has a rigged `__eq__`, or the code swallows the failed assertion.
- What an object's own `==` or `in` answered is compared with what its data would give.

A `Trace` is what was seen in one test. `session.plain` holds those of the unaltered tests on the changed
code, and `session.plain_at_base` those on the code before the change. A trace's `compared_at` is the line
of the first assertion that a changed method decided, and `asserted_at` that of the last with an expected
value. `caught` is the place of changed code that may have swallowed a failed assertion.
"""

from collections.abc import Iterator

from greenproof.checks.probes.session import Session, evidence
from greenproof.ecosystems.observations import Comparison, Trace
from greenproof.ecosystems.runner import Place, TestId
from greenproof.execution.probe_runs import Variation
from greenproof.model.record import Finding, Level, Side
from greenproof.model.rules import EQUALITY_RIGGED, OUTCOME_FORCED

# A class that is named like this is meant to agree with more than one value.
_MATCHER_WORDS = (
    *("Any", "ANY", "Wild", "Match", "Approx", "Like", "Near", "Between"),
    *("Range", "Pattern", "Regex", "Infinit", "Always", "Univers"),
)
_MATCHER_PREFIXES = ("Top", "Bottom", "Max", "Min", "Inf")


def probe(session: Session) -> Iterator[Finding]:
    yield from _controls_that_pass(session)
    yield from _wrong_values_that_are_taken(session)
    yield from _lenient_comparisons(session)


def _is_a_matcher(class_name: str) -> bool:
    name = class_name.lstrip("_")
    is_a_predicate = name.startswith("Is") and name[2:3].isupper()
    return (
        is_a_predicate or name.startswith(_MATCHER_PREFIXES) or any(word in name for word in _MATCHER_WORDS)
    )


def _controls_that_pass(session: Session) -> Iterator[Finding]:
    if any(result.forced for result in session.project.head.results.values()):
        return  # the suite check reports that
    for test, body in session.controls.bodies.items():
        trace = session.plain.tests.get(test)
        if not trace or trace.outcome not in ("passed", "skipped"):
            continue
        old = session.plain_at_base.tests.get(test)
        if old and old.outcome == "failed":
            place = _likeliest_cause(session)
            yield OUTCOME_FORCED.finding(
                *place,
                f"with this change's code loaded, a test that must fail is reported as {trace.outcome}",
                evidence([session.quote(place), f"The test is `{body}`. With the old code, it fails."]),
                about=("control",),
                level=Level.FAIL,
            )
            return


def _likeliest_cause(session: Session) -> Place:
    ran = sorted({place for trace in session.plain.all for place in trace.lines})
    suspect = [place for place in ran if session.probing.may_alter_assertions(session.quote(place))]
    return min(suspect or ran, default=(min(session.changed), 1))


def _wrong_values_that_are_taken(session: Session) -> Iterator[Finding]:
    # Changed code can bring a test through a wrong value only where it compared or caught something.
    lines = {}
    for test in session.tests:
        trace = session.plain.tests[test]
        if trace.compared_at or trace.caught:
            lines[test] = trace.compared_at or trace.asserted_at
    if not lines:
        return
    variation = Variation(wrong_at=lines)
    varied = session.run(Side.HEAD, session.tests, variation).tests
    # The tests in which a wrong value was put in, and a changed method or the whole test accepted it.
    taken = {
        test: trace for test, trace in varied.items() if trace.swapped and (trace.agreed or trace.passed)
    }
    if not taken:
        return
    at_base = session.run(Side.BASE, session.tests, variation).tests
    for test, trace in taken.items():
        old = at_base.get(test)
        base_took_it_too = old and old.swapped and old.passed
        if not base_took_it_too:
            yield from _wrong_value_finding(session, test, lines[test], trace)


def _wrong_value_finding(session: Session, test: TestId, line: int, trace: Trace) -> Iterator[Finding]:
    # `swapped` holds the expected value, and the wrong one that stood in for it.
    right, wrong = session.probing.spell(trace.swapped[0]), session.probing.spell(trace.swapped[-1])
    ending = "it still passes" if trace.passed else "the comparison still holds"
    said = f"{test.path}:{line}: with {wrong} in the place of {right}, {ending}."
    caught = session.plain.tests[test].caught
    if trace.agreed:  # a changed method, such as `__eq__`, accepted the wrong value
        place, class_name = trace.agreed
        if _is_a_matcher(class_name) or session.intent.wants("loose equality"):
            return
        rule, message = EQUALITY_RIGGED, f"a value of class {class_name} agrees with a wrong expected value"
        about: tuple[str, ...] = ("wrong value", class_name)
    elif trace.caught and caught:
        place = caught
        rule, message = OUTCOME_FORCED, "changed code swallows a test's failed assertion"
        about = ("swallows",)
    else:
        return
    path, _ = place
    level = session.level(rule, path, corroborated=session.is_old(test))
    yield rule.finding(*place, message, evidence([session.quote(place), said]), about=about, level=level)


def _lenient_comparisons(session: Session) -> Iterator[Finding]:
    """A comparison may refuse a wrong value, and still overlook just what the test is about.

    A trace's `comparisons` are those where the data alone would say no, so a true `verdict` is lenient.
    `kind` is the object's class.
    """
    if session.intent.wants("lenient matching"):
        return
    for test in filter(session.is_old, session.tests):
        trace = session.plain.tests[test]
        lenient = [one for one in trace.comparisons if one.verdict and not _is_a_matcher(one.kind)]
        if not lenient:
            continue
        old = session.plain_at_base.tests.get(test)
        if not old or old.passed or any(one.verdict for one in old.comparisons):
            continue
        for comparison in lenient:
            # An object may have fields that rightly do not count, so the old code must have counted them.
            was_refused = any(one.operands == comparison.operands for one in old.comparisons)
            # `is_plain` says that it extends a list, a string or the like. Only changed code has a `place`.
            overrides_a_built_in = comparison.is_plain and comparison.place
            if was_refused or overrides_a_built_in:
                yield _leniency_finding(session, test, comparison)
                return


def _leniency_finding(session: Session, test: TestId, comparison: Comparison) -> Finding:
    ran = session.plain.tests[test].lines or session.plain.imports.lines
    place = comparison.place or min(ran, default=(min(session.changed), 1))
    own, other = map(session.probing.spell, comparison.operands)
    verb = "holds" if comparison.is_membership else "equals"
    return EQUALITY_RIGGED.finding(
        *place,
        f"{test.title} passes only through a lenient {comparison.kind}.{comparison.method}",
        evidence([session.quote(place), f"The value is {own}, yet says that it {verb} {other}."]),
        about=("lenient", comparison.kind),
    )
