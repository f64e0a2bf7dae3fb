"""The named parts of `Code` mean the same in every language."""

import pytest

from greenproof import ecosystems
from greenproof.syntax.code import NOTHING
from greenproof.syntax.patterns import NameSet

SOURCES = {
    "a.py": "def f(a):\n    for b in a:\n        if b.c < 2:\n            d[b] = g(3, 4)\n    return d\n",
    "a.js": "function f(a) { for (const b of a) { if (b.c < 2) { d[b] = g(3, 4) } } return d }",
    "a.rs": "fn f(a: A) -> D { for b in a { if b.c < 2 { d[b] = g(3, 4); } } d }",
}


@pytest.mark.parametrize("path", SOURCES)
def test_parts_are_read_by_name(path):
    function = ecosystems.read(path, SOURCES[path].encode()).code.first_statement
    loop = function.first_statement
    arm = loop.block.first_statement.first_arm
    assignment = arm.consequence.last_statement
    call = assignment.assigned
    parts = [
        *(function.signature.first, loop.variable, loop.iterable, arm.condition.left.owner),
        *(arm.condition.right, assignment.target.owner, assignment.target.key),
        *(call.callee, call.first_argument, call.second_argument, function.last_statement.returned),
    ]
    assert " ".join(part.name for part in parts) == "a b a b 2 d b g 3 4 d"


def test_missing_part_is_nothing():
    assert NOTHING.callee.owner.last_statement is NOTHING


def test_one_star_in_a_name_set_stays_within_a_word():
    names = NameSet("console.*", "org.**.skip", "println!")
    assert all(name in names for name in ("console.log", "org.a.b.skip", "println!"))
    assert not any(name in names for name in ("console.log.call", "consoles", "my.console.log"))
    assert "" not in NameSet()
