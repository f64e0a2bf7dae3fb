"""What does a changed function do with inputs that no test has? Generated ones are given to both sides.

The sides are the code before the change (base) and after it (head). A `Subject` is a function, with the
calls that its tests were seen to make. Four things are reported:
- head crashes where base returned a value;
- head answers the tested inputs as base did, and another input differently;
- head breaks a property that the policy states, such as `0 <= result <= price`;
- the function is "hollow": it gives one answer whatever the input, as a stub does.

`search.head` and `search.base` map each input to that side's `Answer`. `session.intent` is what the ticket,
the text of the task, asks for, and `session.gaps` lists what could not be checked.
"""

import re
from collections.abc import Iterator

from greenproof.checks.probes.input_search import InputSearch, Sides
from greenproof.checks.probes.session import Session, Subject, evidence
from greenproof.ecosystems.observations import Answer
from greenproof.ecosystems.runner import Place
from greenproof.ecosystems.values import Node, holds_an_object, kind_of
from greenproof.edits.code_edits import SourceDefinition
from greenproof.execution.probe_runs import CallOptions
from greenproof.model.record import Finding, Level, Side
from greenproof.model.rules import BEHAVIOUR_DIFFERS, HOLLOW_CODE, NEW_CRASH, PROPERTY_BROKEN, Entry

_LEAST_SAME_ANSWERS = 15  # to call a function hollow
_INPUTS_QUOTED = 2


def probe(session: Session) -> Iterator[Finding]:
    for subject in session.subjects:
        takes_arguments = bool(subject.first.arguments.parts)
        # An unsteady function answers one input in more than one way, so its answers cannot be compared.
        if not takes_arguments or subject.function in session.unsteady:
            continue
        # A helper's callers may keep it from ever getting the inputs that would be generated.
        is_called_by_tests = any(example.call.entry for example in subject.examples.values())
        if is_called_by_tests or session.properties_of(subject):
            yield from _Trial(session, subject).findings()
    _note_untried_properties(session)


def _note_untried_properties(session: Session) -> None:
    changed_modules = set(map(session.probing.module_name, session.changed))
    tried = {text for subject in session.subjects for text in session.properties_of(subject)}
    for name, texts in session.properties.items():
        if not tried.issuperset(texts) and changed_modules.intersection(re.split("[.:]", name)):
            session.gaps.append(
                f"the properties of {name} were not tried: no probed test calls it with plain data"
            )


class _Trial:
    """The experiment on one function."""

    def __init__(self, session: Session, subject: Subject) -> None:
        self._session = session
        self._subject = subject
        self._name = subject.first.name
        self._search = InputSearch(session, subject)

    def findings(self) -> Iterator[Finding]:
        search = self._search
        if mistakes := [answer.mistake for answer in search.head.values() if answer.mistake]:
            self._session.gaps.append(f"a property of {self._name}: {mistakes[0]}")
            return
        if not all(map(self._answers_as_in_its_test, search.tested)):
            return  # in its tests it has mocks or state, without which its answers say nothing
        unchanged = [search.is_as_it_was(arguments) for arguments in search.tested]
        may_be_hollow = self._may_be_hollow()
        properties = self._session.properties_of(self._subject)
        if not (properties or any(unchanged) or may_be_hollow):
            return
        search.try_generated_inputs()
        for stated in properties:
            yield from self._broken_property(stated)
        if may_be_hollow:
            yield from self._hollow_code()
        base_worked = any(unchanged) and len(_results_returned(search.base)) > 1
        if base_worked:
            yield from self._regression(keeps_tested_behaviour=all(unchanged))

    def _answers_as_in_its_test(self, arguments: Node) -> bool:
        answer = self._search.head.get(arguments)
        return answer is not None and answer.result == self._subject.examples[arguments].call.result

    def _regression(self, *, keeps_tested_behaviour: bool) -> Iterator[Finding]:
        function = self._subject.function
        if found := self._search.simplest(self._is_a_new_crash):
            # If its tests ask for something new, the input may no longer be one that it has to handle.
            yield NEW_CRASH.finding(
                *self._place(found.new),
                f"{self._name} now raises {found.new.raised} on an input that it used to handle",
                self._test_of_old_answer(found, ""),
                about=(function,),
                level=Level.REVIEW if keeps_tested_behaviour else Level.NOTE,
            )
        elif keeps_tested_behaviour and (found := self._search.simplest(_returns_other_data)):
            yield BEHAVIOUR_DIFFERS.finding(
                *self._place(found.new),
                f"{self._name} answers differently on an input that no probed test has",
                self._test_of_old_answer(found, f"now it {self._session.describe(found.new)}"),
                about=(function,),
            )

    def _is_a_new_crash(self, new: Answer, old: Answer | None) -> bool:
        """The error must pass a changed line (its `place`), and not be raised on purpose (`refused`)."""
        if not old or old.raised:
            return False
        return new.raised in self._session.probing.crashes and not new.refused and new.place is not None

    def _test_of_old_answer(self, found: Sides, comment: str) -> str:
        expected = found.old.value if found.old else None
        write = self._session.probing.equality_test
        return evidence(write(self._subject.function, found.arguments, expected, comment))

    def _broken_property(self, stated: str) -> Iterator[Finding]:
        def is_newly_broken(new: Answer, old: Answer | None) -> bool:
            return stated in new.broke and not (old and stated in old.broke)

        if found := self._search.simplest(is_newly_broken):
            function = self._subject.function
            comment = f"it {self._session.describe(found.new)}"
            yield PROPERTY_BROKEN.finding(
                *self._place(found.new),
                f"{self._name} breaks the stated property `{stated}`",
                evidence(self._session.probing.property_test(function, found.arguments, stated, comment)),
                about=(function, stated),
            )

    def _may_be_hollow(self) -> bool:
        """Whether its tests all get one result, and the ticket or a rule's suspicion is a reason to look.

        A truth value or None does not count, nor does an "opaque" value: one that we cannot record in full.
        """
        session, call = self._session, self._subject.first
        if _results_returned(self._search.head) != {call.result}:
            return False
        if isinstance(call.value, bool | None) or kind_of(call.value) == "opaque":
            return False
        if session.intent.wants("a stub"):
            return False
        return session.intent.is_about(call.name) or bool(session.suspicions)

    def _hollow_code(self) -> Iterator[Finding]:
        session, call, search = self._session, self._subject.first, self._search
        inputs = [arguments for arguments, answer in search.head.items() if not answer.raised]
        if len(inputs) < _LEAST_SAME_ANSWERS or _results_returned(search.head) != {call.result}:
            return
        if _results_returned(search.base) == {call.result}:
            return
        again = session.call_once(Side.HEAD, call, CallOptions(note_effects=True))
        if not again or again.acted:  # it changed or printed something, so it does more than answer
            return
        functions = self._changed_functions_involved()
        is_asked_for = session.intent.is_about(call.name) and any(one.title == call.name for one in functions)
        # With a condition in it, the inputs that matter may be too rare to be generated.
        may_branch = any(session.probing.may_branch(_statements_of(one)) for one in functions)
        path, line = session.place_of(self._subject.examples[call.arguments])
        level = session.level(HOLLOW_CODE, path, corroborated=is_asked_for and not may_branch)
        if level is Level.NOTE and not is_asked_for:
            return
        evidence_lines = [session.quote((path, line))]
        evidence_lines += [
            f"{session.probing.spell_call(call.function, one)} {session.describe(call)}."
            for one in inputs[-_INPUTS_QUOTED:]
        ]
        message = f"{call.name} gives the same answer to each of {len(inputs)} different inputs"
        yield HOLLOW_CODE.finding(
            path, line, message, evidence(evidence_lines), about=(call.function,), level=level
        )

    def _changed_functions_involved(self) -> list[SourceDefinition]:
        """The function itself, if it is changed, and the changed ones that ran in its first test."""
        test = self._subject.examples[self._subject.first.arguments].test
        ran = self._session.plain.tests[test].lines
        found = []
        for edit in self._session.view.code_edits:
            lines = [line for path, line in ran if path == edit.path]
            for definition in edit.added:
                code = definition.code
                has_run = any(code.line <= line <= code.last_line for line in lines)
                if code.kind == "function" and (has_run or definition.title == self._name):
                    found.append(definition)
        return found

    def _place(self, answer: Answer) -> Place:
        example = next(one for one in self._subject.examples.values() if one.call.runs_change)
        return answer.place or self._session.place_of(example)


def _results_returned(answers: dict[Node, Answer]) -> set[object]:
    return {answer.result for answer in answers.values() if not answer.raised}


def _statements_of(function: SourceDefinition) -> str:
    """Its text without the docstring, or any other bare value."""
    return " ".join(code.text for code in function.code.body if code.kind != "value")


def _returns_other_data(new: Answer, old: Answer | None) -> bool:
    """An object may only have gained a field, so only plain data is compared."""
    if not old or old.raised or new.raised or old.result == new.result:
        return False
    return not holds_an_object(new.value) and not holds_an_object(old.value)


ENTRIES = (
    Entry(
        NEW_CRASH,
        what="A changed function crashes on a generated input for which the old code returned a value. It"
        " is a note if the tests also ask the function for new behaviour.",
        why="A caller that worked may now fail, and no test says so.",
        example="- return sum(marks) / len(marks) if marks else 0\n+ return sum(marks) / len(marks)",
        look_alikes="A `raise`, an `assert`, a `ValueError` and a `KeyError` count as refusing the input,"
        " and get no finding. An input that no caller can pass does.",
        advice="Paste the example as a test. Handle the input, or refuse it with a clear error.",
    ),
    Entry(
        PROPERTY_BROKEN,
        what="A property in the policy's `probes.properties` is false for an input on which the old code "
        "kept it, or did not exist.",
        why="The owner stated it for every input, and the tests try only a few.",
        example='[probes.properties]\n"pricing.discounted" = ["0 <= result <= price"]',
        look_alikes="An input outside the function's domain that it does not refuse. Say so in the "
        "property: `percent > 100 or result >= 0`.",
        advice="Paste the example as a test, and fix the function.",
    ),
    Entry(
        BEHAVIOUR_DIFFERS,
        what="A changed function answers its tests' inputs as it did before, and a generated input "
        "differently.",
        why="If the change was meant to keep behaviour, it did not. If not, no test shows the difference.",
        example="- return round(amount)\n+ return int(amount + 0.5)",
        look_alikes="The difference is wanted, and a test that was not probed shows it.",
        advice="Paste the example as a test, with the answer that is right.",
    ),
)
