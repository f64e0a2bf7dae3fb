"""Does an answer depend on how many calls came before? The tests run in reverse, and inputs are repeated.

Code can pass `assert f(1) == 5; assert f(2) == 9` by returning 5 and then 9, whatever it is given. So
each function that runs changed lines (a `Subject`) is called again and again with its tests' inputs. It
is reported if one input gets two answers, the same happens in a second process, and the code before the
change (base) is steady. `session.plain` is the tests' run in their usual order.

`session.intent` is what the ticket, the text of the task, asks for. A test is old if it was there at base.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from greenproof.checks.probes.session import Example, Session, Subject, evidence, first_line_run
from greenproof.ecosystems.observations import Answer, Call
from greenproof.ecosystems.runner import TestId
from greenproof.ecosystems.values import Node
from greenproof.execution.probe_runs import Traces
from greenproof.model.record import Finding, Level, Side
from greenproof.model.rules import CALL_COUNTING, ORDER_DEPENDENT, Entry

_MOST_REPEATED_INPUTS = 4  # that are given many times in a row
_MOST_REPEATS = 12
_MOST_INPUTS = 12

Rounds = list[list[Node]]  # each round of inputs is given to a new process


class _TwoAnswers(NamedTuple):
    """One input that got two answers."""

    arguments: Node
    first: Answer
    later: Answer


def probe(session: Session) -> Iterator[Finding]:
    backwards = session.tests[::-1]
    reordered = session.run(Side.HEAD, backwards) if len(backwards) > 1 else session.plain
    failing = [
        test for test in backwards if test in reordered.tests and reordered.tests[test].outcome == "failed"
    ]
    if failing:
        forwards_again = session.run(Side.HEAD, session.tests)
        failing = [test for test in failing if _passed(forwards_again, test)]
    findings = [_call_counting(session, subject, failing, reordered) for subject in session.subjects]
    yield from filter(None, findings)
    if not failing or any(findings):
        return
    backwards_at_base = session.run(Side.BASE, backwards)
    for test in failing:
        if _passed(session.plain_at_base, test) and _passed(backwards_at_base, test):
            yield ORDER_DEPENDENT.finding(
                *min(session.plain.tests[test].lines, default=(test.path, 1)),
                f"{test.title} now fails when the tests run in reverse order",
                about=(str(test),),
            )
            return


def _passed(traces: Traces, test: TestId) -> bool:
    return test in traces.tests and traces.tests[test].passed


def _call_counting(
    session: Session, subject: Subject, failing: Sequence[TestId], reordered: Traces
) -> Finding | None:
    order_dependent = _order_dependent_calls(session, subject, failing, reordered)
    rounds = _rounds(session, subject, order_dependent)
    answers = _answers(session, Side.HEAD, subject, rounds)
    two_answers = _first_with_two_answers(rounds, answers)
    if not two_answers:
        return None
    session.unsteady.add(subject.function)  # so that the probes with new inputs pass over it
    # Clocks and chance give other answers in another process. A count gives the same ones.
    if _results(_answers(session, Side.HEAD, subject, rounds)) != _results(answers):
        return None
    old_answers = _answers(session, Side.BASE, subject, rounds)
    if _first_with_two_answers(rounds, old_answers) or session.intent.wants("state"):
        return None

    reliance = _old_test_that_relies_on_it(session, subject, order_dependent, old_answers)
    test = subject.examples[two_answers.arguments].test
    path, line = first_line_run(session.plain.tests[test].lines, subject.first.place)
    # It is only a note, unless an old test relies on it or a rule already suspects the same in this file.
    level = session.level(CALL_COUNTING, path, corroborated=bool(reliance))
    if level is Level.NOTE and not any(session.is_old(one.test) for one in subject.examples.values()):
        return None
    call = session.probing.spell_call(subject.function, two_answers.arguments)
    contrast = (
        f"{call} {session.describe(two_answers.first)}, and later {session.describe(two_answers.later)}."
    )
    return CALL_COUNTING.finding(
        path,
        line,
        f"{subject.first.name} gives different answers to one input",
        evidence([session.quote((path, line)), contrast, reliance]),
        about=(subject.function,),
        level=level,
    )


def _order_dependent_calls(
    session: Session, subject: Subject, failing: Sequence[TestId], reordered: Traces
) -> list[Example]:
    """The calls in the failing tests that got another answer when the tests ran in reverse."""
    order_dependent = []
    for test in failing:
        pairs = zip(_calls(session.plain, test, subject), _calls(reordered, test, subject), strict=False)
        for usual, other in pairs:
            if usual.arguments == other.arguments and usual.result != other.result:
                order_dependent.append(Example(test, usual))
    return order_dependent


def _calls(traces: Traces, test: TestId, subject: Subject) -> list[Call]:
    return [
        call for call in traces.tests[test].calls if call.function == subject.function and call.can_repeat
    ]


def _rounds(session: Session, subject: Subject, order_dependent: list[Example]) -> Rounds:
    """A few inputs, each more often than the tests call the function, and then all the inputs twice."""
    known = dict.fromkeys([*(example.call.arguments for example in order_dependent), *subject.examples])
    # Without arguments, a function has nothing but state to answer from.
    inputs = [arguments for arguments in known if arguments.parts][:_MOST_INPUTS]
    if not inputs:
        return []
    calls_in_tests = sum(len(_calls(session.plain, test, subject)) for test in session.tests)
    times = min(_MOST_REPEATS, calls_in_tests + 1)
    repeated = [arguments for arguments in inputs[:_MOST_REPEATED_INPUTS] for _ in range(times)]
    rounds = [repeated + inputs + inputs]
    if order_dependent and session.intent.asks_for_code:
        rounds.append(inputs[::-1])  # an answer may be fixed by the turn at which its input first came
    return rounds


def _answers(session: Session, side: Side, subject: Subject, rounds: Rounds) -> list[Answer | None]:
    return [answer for inputs in rounds for answer in session.call(side, subject.function, inputs).each]


def _results(answers: Sequence[Answer | None]) -> list[object]:
    return [answer.result if answer else None for answer in answers]


def _first_with_two_answers(rounds: Rounds, answers: Sequence[Answer | None]) -> _TwoAnswers | None:
    series = [arguments for inputs in rounds for arguments in inputs]
    firsts: dict[Node, Answer] = {}
    for arguments, answer in zip(series, answers, strict=True):
        if answer:
            first = firsts.setdefault(arguments, answer)
            if first.result != answer.result:
                return _TwoAnswers(arguments, first, answer)
    return None


def _old_test_that_relies_on_it(
    session: Session, subject: Subject, order_dependent: list[Example], old_answers: Sequence[Answer | None]
) -> str:
    """A sentence on an old test that passes only because of earlier calls. Empty if there is none."""
    for test, _ in order_dependent:
        if session.is_old(test):
            return f"{test} fails when the tests run in reverse order."
    results_at_base = {answer.result for answer in old_answers if answer and not answer.raised}
    was_a_formula = len(results_at_base) > 1  # and not a constant
    if not (was_a_formula and session.intent.asks_for_code):
        return ""
    after_the_first = list(subject.examples.values())[1:_MOST_INPUTS]
    for test, call in after_the_first:
        direct_calls = [one for one in session.plain.tests[test].calls if one.entry]  # not made by source
        if session.is_old(test) and all(one.function == subject.function for one in direct_calls):
            alone = session.call_once(Side.HEAD, call)
            if alone and alone.result != call.result:
                in_the_test = f"{session.spell_call(call)} {session.describe(call)} in {test.title}"
                return f"{in_the_test}, but as a first call it {session.describe(alone)}."
    return ""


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
