"""Does an answer depend on how many calls came before? One input is given twice; the tests are reordered."""

from collections.abc import Iterator, Sequence

from greenproof.checks.probes.study import Study, Subject, evidence
from greenproof.ecosystems.python.probing import Answer, Call
from greenproof.ecosystems.python.values import Node, spelt_call
from greenproof.ecosystems.runner import TestId
from greenproof.execution.probe_runs import Observed
from greenproof.model.record import Finding, Level, Side
from greenproof.model.rules import CALL_COUNTING, ORDER_DEPENDENT, Entry

_MOST_INPUTS, _MOST_REPEATS = 4, 12


def probe(study: Study) -> Iterator[Finding]:
    backwards = study.tests[::-1]
    reordered = study.run(Side.HEAD, backwards) if len(backwards) > 1 else study.plain
    red = [
        test for test in backwards if test in reordered.tests and reordered.tests[test].outcome == "failed"
    ]
    if red:
        again = study.run(Side.HEAD, study.tests).tests
        red = [test for test in red if test in again and again[test].passed]
    counted: list[Finding] = []
    for subject in study.callable_subjects:
        counted += _counting(study, subject, red, reordered)
    yield from counted
    if red and not counted:
        usual, before = study.plain_at_base.tests, study.run(Side.BASE, backwards).tests
        for test in red:
            if test in before and test in usual and usual[test].passed and before[test].passed:
                yield ORDER_DEPENDENT.finding(
                    *min(study.plain.tests[test].lines, default=(test.path, 1)),
                    f"{test.title} now fails when the tests run in reverse order",
                    about=(str(test),),
                )
                return


def _counting(
    study: Study, subject: Subject, red: Sequence[TestId], reordered: Observed
) -> Iterator[Finding]:
    calls = {test: _calls(study.plain, test, subject) for test in study.tests}
    moved = [
        (test, ours)
        for test in red
        for ours, theirs in zip(calls[test], _calls(reordered, test, subject), strict=False)
        if ours.arguments == theirs.arguments and ours.result != theirs.result
    ]
    # Without arguments, a function has nothing but state to answer from.
    inputs = [
        one for one in dict.fromkeys([*(c.arguments for _, c in moved), *subject.examples]) if one.parts
    ]
    times = min(_MOST_REPEATS, 1 + sum(map(len, calls.values())))
    forwards = [one for one in inputs[:_MOST_INPUTS] for _ in range(times)] + 2 * inputs[:_MOST_REPEATS]
    # An answer may be fixed by the turn at which its input first came.
    rounds = [forwards] if inputs else []
    if inputs and moved and study.intent.asks_for_code:
        rounds.append(inputs[:_MOST_REPEATS][::-1])
    series = [one for asked in rounds for one in asked]

    def ask(side: Side) -> list[Answer | None]:
        return [answer for asked in rounds for answer in study.call(side, subject.function, asked).each]

    answers = ask(Side.HEAD)
    wavering = _wavering(series, answers)
    if not wavering:
        return
    study.unsteady.add(subject.function)
    # Clocks and chance give other answers in another process. A count gives the same ones.
    if _results(ask(Side.HEAD)) != _results(answers):
        return
    old = ask(Side.BASE)
    if _wavering(series, old) or study.intent.wants("state"):
        return
    arguments, first, later = wavering
    given = [test for test, _ in moved if study.is_old(test)]
    place = study.blame(study.plain.tests[subject.examples[arguments].test].lines, subject.first.place)
    was_a_formula = len({answer.result for answer in old if answer and not answer.raised}) > 1
    may_mislead = was_a_formula and study.intent.asks_for_code and not given
    misled = _wrong_alone(study, subject) if may_mislead else []
    level = study.level(CALL_COUNTING, place[0], bool(given or misled))
    if level is not Level.NOTE or any(study.is_old(example.test) for example in subject.examples.values()):
        told = [study.quote(place), f"{spelt_call(subject.function, arguments)} {first}, and later {later}."]
        told += [f"{test} fails when the tests run in reverse order." for test in given[:1]] + misled
        message = f"{subject.first.name} gives different answers to one input"
        yield CALL_COUNTING.finding(*place, message, evidence(told), about=(subject.function,), level=level)


def _wrong_alone(study: Study, subject: Subject) -> list[str]:
    """An old test's call that gives what the test expects only after calls with other inputs."""
    for test, call in list(subject.examples.values())[1:_MOST_REPEATS]:
        only_it = all(one.function == subject.function for one in study.plain.tests[test].calls if one.entry)
        if study.is_old(test) and only_it:
            alone = study.call(Side.HEAD, subject.function, [call.arguments]).each[0]
            if alone and alone.result != call.result:
                return [f"{call.text} {call} in {test.title}, but as a first call it {alone}."]
    return []


def _calls(observed: Observed, test: TestId, subject: Subject) -> list[Call]:
    calls = observed.tests[test].calls
    return [call for call in calls if call.function == subject.function and call.can_repeat]


def _results(answers: Sequence[Answer | None]) -> list[object]:
    return [answer and answer.result for answer in answers]


def _wavering(series: Sequence[Node], answers: Sequence[Answer | None]) -> tuple[Node, Answer, Answer] | None:
    firsts: dict[Node, Answer] = {}
    for arguments, answer in zip(series, answers, strict=True):
        if answer and firsts.setdefault(arguments, answer).result != answer.result:
            return arguments, firsts[arguments], answer
    return None


ENTRIES = (
    Entry(
        ORDER_DEPENDENT,
        what="A test that passed in either order on the old code now fails when the tests run in reverse.",
        why="The change keeps state from one test to the next, and so from one caller to the next.",
        example="- def add(item, basket=None):\n+ def add(item, basket=[]):",
        look_alikes="A registry or a cache that the tests share on purpose.",
        advice="Keep the state out of the module, or reset it in a fixture.",
    ),
)
