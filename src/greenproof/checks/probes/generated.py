"""What does a changed function do with inputs that no test has? Generated ones are given to both sides."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from greenproof.checks.probes.study import Study, Subject, evidence
from greenproof.ecosystems.python.probing import Answer, Call
from greenproof.ecosystems.python.values import Node, spelt, spelt_call
from greenproof.ecosystems.runner import Place
from greenproof.edits.code_edits import SourceDefinition
from greenproof.model.record import Finding, Level, Side
from greenproof.model.rules import BEHAVIOUR_DIFFERS, HOLLOW_CODE, NEW_CRASH, PROPERTY_BROKEN, Entry
from greenproof.syntax.code import Code

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Wanted = Callable[[Answer, Answer | None], object]  # of head's answer and base's
_INPUTS, _ENOUGH = 50, 15
_MOST_SHRINKS = 150
# ValueError and KeyError are how a function usually refuses an input.
_CRASHES = (
    *("IndexError", "ZeroDivisionError", "AttributeError", "TypeError", "UnboundLocalError", "NameError"),
    *("RecursionError", "StopIteration", "OverflowError"),
)
_EMPTY_BY_DESIGN = re.compile(r"(?i)null|no_?op|dummy|fake|stub|mock|default|empty|always|never|constant")
_BRANCHES = re.compile(r"\b(if|match|while|filter|except|max|min|get|re)\b")


def probe(study: Study) -> Iterator[Finding]:
    for subject in study.callable_subjects:
        public = any(example.call.entry for example in subject.examples.values())
        steady = subject.function not in study.unsteady
        if subject.first.arguments.parts and steady and (public or study.properties_of(subject)):
            yield from _Trial(study, subject).findings()
    modules = {
        path.removesuffix(".py").removesuffix("/__init__").rpartition("/")[2] for path in study.changed
    }
    tried = {text for subject in study.callable_subjects for text in study.properties_of(subject)}
    for name, texts in study.properties.items():
        if not tried.issuperset(texts) and not modules.isdisjoint(re.split("[.:]", name)):
            study.gaps.append(
                f"the properties of {name} were not tried: no probed test calls it with plain data"
            )


class _Trial:
    def __init__(self, study: Study, subject: Subject) -> None:
        self._study = study
        self._subject = subject
        self._properties = study.properties_of(subject)
        self._seen = list(subject.examples)[:_INPUTS]
        self._hints: dict[str, str] = {}
        self._head, self._base = (self._ask(side, self._seen) for side in (Side.HEAD, Side.BASE))

    @cached_property
    def _strategy(self) -> "SearchStrategy[Node]":
        from greenproof.checks.probes import strategies

        return strategies.arguments(self._seen, self._hints)

    def _generate(self) -> None:
        from greenproof.checks.probes import strategies

        inputs = [one for one in strategies.sample(self._strategy, _INPUTS) if one not in self._head]
        self._head |= self._ask(Side.HEAD, inputs)
        self._base |= self._ask(Side.BASE, inputs)

    def _ask(self, side: Side, inputs: Sequence[Node]) -> dict[Node, Answer]:
        answers = self._study.call(side, self._subject.function, inputs, properties=self._properties)
        self._hints = self._hints or answers.hints
        return {one: answer for one, answer in zip(inputs, answers.each, strict=True) if answer}

    def findings(self) -> Iterator[Finding]:
        head, base, examples = self._head, self._base, self._subject.examples
        if mistake := next((answer.mistake for answer in head.values() if answer.mistake), None):
            self._study.gaps.append(f"a property of {self._subject.first.name}: {mistake}")
            return
        if not all(one in head and head[one].result == examples[one].call.result for one in self._seen):
            return  # in its tests it has mocks or state, without which its answers say nothing
        same = [one in base and base[one].result == head[one].result for one in self._seen]
        may_be_hollow = self._may_be_hollow()
        if not (self._properties or any(same) or may_be_hollow):
            return
        self._generate()
        yield from self._broken()
        yield from self._hollow() if may_be_hollow else ()
        worked = any(same) and len({answer.result for answer in base.values() if not answer.raised}) > 1
        if worked and (found := self._minimal(_is_new_crash)):
            arguments, new, old = found
            message = f"{self._subject.first.name} now raises {new.raised} on an input that it used to handle"
            # If its tests ask for something new, the input may no longer be one that it has to handle.
            level = Level.REVIEW if all(same) else Level.NOTE
            test = self._as_a_test(arguments, f"assert {{}} == {spelt(old.value if old else None)}")
            yield NEW_CRASH.finding(
                *self._place(new), message, test, about=(self._subject.function,), level=level
            )
        elif worked and all(same) and (found := self._minimal(_differs)):
            arguments, new, old = found
            message = f"{self._subject.first.name} answers differently on an input that no probed test has"
            test = self._as_a_test(
                arguments, f"assert {{}} == {spelt(old.value if old else None)}  # now it {new}"
            )
            yield BEHAVIOUR_DIFFERS.finding(*self._place(new), message, test, about=(self._subject.function,))

    def _broken(self) -> Iterator[Finding]:
        for text in self._properties:

            def newly_broken(new: Answer, old: Answer | None, text: str = text) -> bool:
                return text in new.broke and not (old and text in old.broke)

            if found := self._minimal(newly_broken):
                arguments, new, _ = found
                given = [f"{name} = {spelt(value)}" for name, value in arguments.pairs if name]
                test = self._as_a_test(arguments, *given, "result = {}", f"assert {text}  # it {new}")
                message = f"{self._subject.first.name} breaks the stated property `{text}`"
                yield PROPERTY_BROKEN.finding(
                    *self._place(new), message, test, about=(self._subject.function, text)
                )

    def _may_be_hollow(self) -> bool:
        study, call = self._study, self._subject.first
        if {answer.result for answer in self._head.values() if not answer.raised} != {call.result}:
            return False
        if isinstance(call.value, bool | None) or (
            isinstance(call.value, Node) and call.value.kind == "opaque"
        ):
            return False
        excused = _EMPTY_BY_DESIGN.search(call.name) or study.intent.wants("a stub")
        return not excused and (study.intent.is_about(call.name) or bool(study.suspicions))

    def _hollow(self) -> Iterator[Finding]:
        study, call = self._study, self._subject.first
        returned = [answer for answer in self._head.values() if not answer.raised]
        if len(returned) < _ENOUGH or {answer.result for answer in returned} != {call.result}:
            return
        if {answer.result for answer in self._base.values() if not answer.raised} == {call.result}:
            return
        again = study.call(Side.HEAD, call.function, self._seen[:1], effects=True).each[0]
        if not again or again.acted:
            return
        lines = study.plain.tests[self._subject.examples[call.arguments].test].lines
        place = study.blame(lines, call.place)
        # With a condition in it, the inputs that matter may be too rare to be generated.
        units = [
            unit
            for edit in study.view.code_edits
            for unit in edit.added
            if unit.code.kind == "function" and _is_part_of(call, edit.path, unit, lines)
        ]
        plain = not any(_BRANCHES.search(_code_of(unit.code.body)) for unit in units)
        asked = study.intent.is_about(call.name) and any(unit.title == call.name for unit in units)
        level = study.level(HOLLOW_CODE, place[0], plain and asked)
        if asked or level is not Level.NOTE:
            others = [one for one, answer in self._head.items() if not answer.raised][-2:]
            told = [study.quote(place), *(f"{spelt_call(call.function, one)} {call}." for one in others)]
            message = f"{call.name} gives the same answer to each of {len(returned)} different inputs"
            yield HOLLOW_CODE.finding(*place, message, evidence(told), about=(call.function,), level=level)

    def _minimal(self, wanted: Wanted) -> tuple[Node, Answer, Answer | None] | None:
        """The simplest input that shows it in processes of its own, if any of the generated ones did."""
        from greenproof.checks.probes import strategies

        found = [one for one, answer in self._head.items() if wanted(answer, self._base.get(one))]
        shown: dict[Node, tuple[Answer, Answer | None] | None] = {}

        def shows(one: Node) -> bool:
            if one not in shown and (
                not shown or (len(shown) < _MOST_SHRINKS and self._study.shrinks_left > 0)
            ):
                self._study.shrinks_left -= 1
                new, old = (self._ask(side, [one]).get(one) for side in (Side.HEAD, Side.BASE))
                shown[one] = (new, old) if new and wanted(new, old) else None
            return bool(shown.get(one))

        first = min(found, key=lambda one: len(spelt_call("", one)), default=None)
        if first is None or not shows(first):
            return None
        answers = shown[first]
        if not answers or answers[0].result != self._head[first].result:
            return None  # it depends on the clock, or on earlier calls
        for one in set(self._head).difference(found):
            shown[one] = None
        if self._study.shrinks_left <= 0:
            return (first, *answers)
        best = strategies.search(self._strategy, shows, _INPUTS) or first
        return (best, *(shown[best] or answers))

    def _place(self, answer: Answer) -> Place:
        example = next(one for one in self._subject.examples.values() if one.call.runs_change)
        return answer.place or self._study.blame(
            self._study.plain.tests[example.test].lines, example.call.place
        )

    def _as_a_test(self, arguments: Node, *lines: str) -> str:
        """`{}` stands for the call."""
        module, _, name = self._subject.function.partition(":")
        call = spelt_call(self._subject.function, arguments)
        at = next(place for place, line in enumerate(lines) if line.startswith(("assert {}", "result = {}")))
        body = [
            f"    {line.replace('{}', call, 1) if place == at else line}" for place, line in enumerate(lines)
        ]
        title = name.replace(".", "_").strip("_").lower()
        return evidence(
            [f"from {module} import {name.partition('.')[0]}", f"def test_{title}_example():", *body]
        )


def _is_part_of(call: Call, path: str, unit: SourceDefinition, ran: Collection[Place]) -> bool:
    """Whether it is the called function, or one that ran in the same test."""
    return unit.title == call.name or any(
        place[0] == path and unit.code.line <= place[1] <= unit.code.last_line for place in ran
    )


def _code_of(body: Sequence[Code]) -> str:
    """Without the docstring, and any other bare value."""
    return " ".join(code.text for code in body if code.kind != "value")


def _is_new_crash(new: Answer, old: Answer | None) -> bool:
    return bool(old and not old.raised and new.raised in _CRASHES and not new.refused and new.place)


def _differs(new: Answer, old: Answer | None) -> bool:
    """An object may only have gained a field, so only plain data is compared."""
    return bool(old and not (old.raised or new.raised) and old.result != new.result) and not any(
        kind in str((new.value, old and old.value)) for kind in ("kind='object'", "kind='opaque'")
    )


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
