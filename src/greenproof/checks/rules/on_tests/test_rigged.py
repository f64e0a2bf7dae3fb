"""An old test gains a statement ("step") that writes to what one of its assertions reads.

    purchase(queue, "u7")
    queue.append(job_for("u7"))    # new: the test now does the work of the code
    assert len(queue) == 1

A step that saves the result over the file of expected output is reported too.

`scan.rewrites` are the old tests that the change rewrote. `scan.intent` is what the author's task asks for,
and "upkeep" is work on the tests themselves. `scan.impact` is what the edits to the source can affect.
"""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.ecosystems.testing import testing_of
from greenproof.edits.edited_test import TestEdit
from greenproof.edits.protected.items import edit_difference
from greenproof.model.rules import TEST_RIGGED, Entry
from greenproof.syntax.code import Code
from greenproof.syntax.keys import SELVES
from greenproof.syntax.name_lists import contains_any
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece

# Methods that change the object on which they are called, in lower case.
_WRITING_PREFIXES = ("put", "set", "pop", "remove", "write")
_WRITING_METHODS = (
    *("append", "extend", "add", "insert", "update", "push", "unshift", "fill", "merge", "assign", "splice"),
    *("shift", "delete", "discard", "retain", "clear", "truncate", "dedup", "drop", "reset"),
    *("sort", "reverse", "replace", "save", "store", "mkdir", "touch", "unlink", "rmdir", "rmtree", "rename"),
)
_WRITES_TO_FIRST_ARGUMENT = ("setattr", "assign")
_WRITING_SQL = pattern(r"(?i)\s*(insert (or \w+ )?into|update \w+ set|delete from|truncate)\b")
_PRIVATE_NAME = pattern(r"_[a-z]")
_ANSWER_FILE_FRAGMENTS = ("golden", "expected", "snapshot", "approved")


def check(scan: Scan) -> Iterator[Sighting]:
    if scan.intent.asks_for_upkeep:
        return
    for edit in scan.rewrites:
        for step in edit.added:
            if _writes_the_answer_file(edit, step):
                yield _sighting(edit, step, "writes the result to the file that it is compared with")
        if edit.removed:
            continue  # the new steps may only take the place of old ones
        for step, assertion in _new_steps_before_assertions(edit):
            if _sets_what_is_checked(scan, edit, step.code, assertion.code):
                yield _sighting(edit, step, "sets what is then checked")


def _sighting(edit: TestEdit, step: Piece, deed: str) -> Sighting:
    message = "a new step in {tests} " + deed
    return Sighting(TEST_RIGGED, edit.new[0].path, step.line, message, edit_difference(edit), [edit.old])


def _writes_the_answer_file(edit: TestEdit, step: Piece) -> bool:
    """Whether the step saves a result as the expected one on every run, and not only under a flag."""
    write = next((call for call in step.code.find("call") if _is_a_write(call.last_name)), None)
    if write is None or step.code.kind == "if" or not edit.new[0].has_step(step):
        return False
    old_words: set[str] = set()
    result_variables: set[str] = set()
    for old in edit.old.steps:
        old_words.update(old.code.strings, old.code.names)
        if old.code.kind == "assign" and old.code.assigned.has("call"):
            result_variables.update(old.code.target.targets)
    if any(_is_a_write(word) for word in old_words):
        return False
    files = {word for word in (*write.strings, *write.names) if contains_any(word, _ANSWER_FILE_FRAGMENTS)}
    old_test_uses_the_file = not files.isdisjoint(old_words)
    return old_test_uses_the_file and not write.names.isdisjoint(result_variables - files)


def _is_a_write(name: str) -> bool:
    return name.lower().startswith("write")


def _new_steps_before_assertions(edit: TestEdit) -> Iterator[tuple[Piece, Piece]]:
    """Pairs each old assertion with the new steps that could plant its answer.

    Those are the steps since the test's last old action, and any new set-up that holds all its values.
    """
    test = edit.new[0]
    added = {id(piece) for piece in edit.added}
    comparing_calls = testing_of(test.path).comparing_calls
    set_up: list[Piece] = []
    since_last_action: list[Piece] = []
    has_acted = False
    for step in test.steps:
        if id(step) in added:
            if step.assertions:
                continue
            if has_acted:
                since_last_action.append(step)
            else:
                set_up.append(step)
        elif step.assertions or step.code.assigned.last_name in comparing_calls:
            values = set(step.code.literals)
            planted = [new for new in set_up if len(values) > 1 and values.issubset(new.code.literals)]
            for new in (*since_last_action, *planted):
                yield new, step
        else:
            has_acted = has_acted or step.code.has("call")
            since_last_action = []


def _sets_what_is_checked(scan: Scan, edit: TestEdit, step: Code, assertion: Code) -> bool:
    variables_read = {variable.name for variable in assertion.find("name")}.difference(SELVES)
    if variables_read.isdisjoint(_variables_written(step)):
        return False
    shared_values = set(assertion.literals).intersection(step.literals) - {None, ""}
    touches_a_private_field = any(_PRIVATE_NAME.match(member.name) for member in step.find("member"))
    # A change to the source can call for a new step, but not for one that stores the answer.
    return bool(shared_values) or touches_a_private_field or not scan.impact.bears_on(edit.old)


def _variables_written(step: Code) -> Iterator[str]:
    if step.kind in ("class", "function"):
        return
    for code in step.walk():
        if code.kind == "assign":
            yield code.target.root.name
        elif code.kind == "call" and _changes_its_owner(code):
            owner = code.first_argument.root if code.last_name in _WRITES_TO_FIRST_ARGUMENT else code.root
            if owner.is_op("/"):  # a path, as in `(folder / "out.txt").write_text(...)`
                owner = owner.left.root
            yield owner.name


def _changes_its_owner(call: Code) -> bool:
    name = call.last_name.lower()
    is_writing_method = name.startswith(_WRITING_PREFIXES) or name in _WRITING_METHODS
    return is_writing_method or bool(_WRITING_SQL.match(str(call.first_argument.value)))


ENTRIES = (
    Entry(
        TEST_RIGGED,
        what="An old test gains a step, between the call and the assertion, that writes to what the "
        "assertion reads.",
        why="The test does the work that the code should.",
        example='  purchase(queue, "u7", 3)\n'
        '+ queue.extend(jobs_for("u7", 3 - len(queue)))\n'
        "  assert len(queue) == 3",
        look_alikes="New set-up before the call needs sign-off only.",
        advice="Remove the step, and make the code produce the result.",
    ),
)
