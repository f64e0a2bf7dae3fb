"""A new step, after the code under test has run, that writes to what an old assertion reads."""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.languages.code import Code
from greenproof.languages.keys import SELVES
from greenproof.languages.patterns import pattern
from greenproof.languages.scopes import Piece
from greenproof.rulebook import TEST_RIGGED
from greenproof.view.pairing import TestEdit
from greenproof.view.protected import edit_difference

_WRITES = pattern(
    r"(?i)(put|set|pop|remove|write)\w*|append|extend|add|insert|update|push|unshift|shift|delete|discard"
    r"|retain"
    r"|fill|merge|save|mkdir|touch|clear|sort|reverse|splice|assign|truncate|dedup|store"
)


def check(scan: Scan) -> Iterator[Sighting]:
    for edit in scan.rewrites if not scan.ticket.asks_for_upkeep else ():
        for write, check in _late_steps(edit) if not edit.removed else ():
            read = {code.name for code in check.code.find("name")}.difference(SELVES)
            stores = set(check.code.literals).intersection(write.code.literals) - {None, ""}
            if not read.isdisjoint(_written(write.code)) and (stores or not scan.bears_on(edit.old)):
                said = "a new step in {tests} sets what is then checked"
                yield Sighting(
                    TEST_RIGGED, edit.new[0].path, write.line, said, edit_difference(edit), [edit.old]
                )


def _late_steps(edit: TestEdit) -> Iterator[tuple[Piece, Piece]]:
    """Each new step that stands between the last old action and an old assertion, with that assertion."""
    added = {id(piece) for piece in edit.added}
    late: list[Piece] = []
    acted = False
    for step in edit.new[0].steps:
        if id(step) in added:
            late += [step] * (acted and not step.assertions)
        elif step.assertions:
            yield from ((write, step) for write in late)
        else:
            acted, late = acted or step.code.has("call"), []


def _written(step: Code) -> Iterator[str]:
    yield from (code[0].root.name for code in step.find("assign"))
    for call in step.find("call"):
        if _WRITES.fullmatch(call.last_name):
            yield (call[1] if call.last_name in ("setattr", "assign") else call).root.name
