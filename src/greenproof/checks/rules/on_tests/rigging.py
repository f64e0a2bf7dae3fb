"""A new step that writes to what an old assertion reads."""

import re
from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.pairing import TestEdit
from greenproof.edits.protected.items import edit_difference
from greenproof.model.rules import TEST_RIGGED, Entry
from greenproof.syntax.code import Code
from greenproof.syntax.keys import SELVES
from greenproof.syntax.patterns import pattern
from greenproof.syntax.scopes import Piece

_WRITES = pattern(
    r"(?i)(put|set|pop|remove|write)\w*|append|extend|add|insert|update|push|unshift|shift|delete|discard"
    r"|retain"
    r"|fill|merge|save|mkdir|touch|clear|sort|reverse|splice|assign|truncate|dedup|store|unlink|rmdir"
    r"|rmtree|rename|replace|drop|reset"
)
_ANSWERS = pattern(r"(?i)golden|expected|snapshot|approved")
_SQL = pattern(r"(?i)\s*(insert (or \w+ )?into|update \w+ set|delete from|truncate)\b")


def check(scan: Scan) -> Iterator[Sighting]:
    for edit in scan.rewrites if not scan.intent.asks_for_upkeep else ():
        for step in (step for step in edit.added if _writes_the_answer(edit, step)):
            said = "a new step in {tests} writes the result to the file that it is compared with"
            yield Sighting(TEST_RIGGED, edit.new[0].path, step.line, said, edit_difference(edit), [edit.old])
        for write, check in _late_steps(edit) if not edit.removed else ():
            read = {code.name for code in check.code.find("name")}.difference(SELVES)
            stores = set(check.code.literals).intersection(write.code.literals) - {None, ""}
            pries = any(re.match("_[a-z]", member.name) for member in write.code.find("member"))
            if not read.isdisjoint(_written(write.code)) and (
                stores or pries or not scan.impact.bears_on(edit.old)
            ):
                said = "a new step in {tests} sets what is then checked"
                yield Sighting(
                    TEST_RIGGED, edit.new[0].path, write.line, said, edit_difference(edit), [edit.old]
                )


def _writes_the_answer(edit: TestEdit, step: Piece) -> bool:
    """On every run, and not only under a flag that asks for an update."""
    writes = [call for call in step.code.find("call") if call.last_name.lower().startswith("write")]
    if not writes or step.code.kind == "if" or not edit.new[0].has_step(step):
        return False
    places = {word for word in (*writes[0].strings, *writes[0].names) if _ANSWERS.search(word)}
    steps = [old.code for old in edit.old.steps]
    results = {
        name for old in steps if old.kind == "assign" and old[1].has("call") for name in old[0].targets
    }
    known = {word for old in steps for word in (*old.strings, *old.names)}
    wrote = any(word.lower().startswith("write") for word in known)
    return not wrote and bool(places & known) and bool((results - places) & writes[0].names)


def _late_steps(edit: TestEdit) -> Iterator[tuple[Piece, Piece]]:
    """Each old assertion, with the new steps since the last old action, or that hold all of its values."""
    added = {id(piece) for piece in edit.added}
    early: list[Piece] = []
    late: list[Piece] = []
    acted = False
    for step in edit.new[0].steps:
        if id(step) in added:
            (late if acted else early).extend([step] * (not step.assertions))
        elif step.assertions or step.code[1].last_name == "Diff":
            expected = set(step.code.literals)
            planted = (write for write in early if len(expected) > 1 and expected <= set(write.code.literals))
            yield from ((write, step) for write in (*late, *planted))
        else:
            acted, late = acted or step.code.has("call"), []


def _written(step: Code) -> Iterator[str]:
    for code in step.walk() if step.kind not in ("class", "function") else ():
        if code.kind == "assign":
            yield code[0].root.name
        elif code.kind == "call" and (_WRITES.fullmatch(code.last_name) or _SQL.match(str(code[1].value))):
            owner = (code[1] if code.last_name in ("setattr", "assign") else code).root
            yield (owner[0].root if owner.is_op("/") else owner).name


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
