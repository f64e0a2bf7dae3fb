"""The source edits that PIT's descriptions stand for."""

import pytest

from greenproof.ecosystems.java.pit_edits import PitEdits
from greenproof.syntax.faults import Text
from greenproof.syntax.mutant import Mutant


@pytest.mark.parametrize(
    ("line", "description", "expected"),
    [
        ("return a < b;", "changed conditional boundary", ["a <= b"]),
        ("if (ready && !(a == b)) go();", "negated conditional", ["!(ready)", "a != b"]),
        ("total += a * b;", "Replaced integer addition with subtraction", ["total -= a * b"]),
        ("i++;", "Changed increment from 1 to -1", ["i--"]),
        ("open(); close();", "removed call to app/Door::close", [";"]),
        ("return name;", 'replaced return value with "" for app/Door::name', ['return "";']),
        ("return a >> 1;", "Replaced Shift Right with Shift Left", []),
    ],
)
def test_description_is_found_on_its_line(line, description, expected):
    text = Text(f"class Door {{ void f() {{ i++;\n{line}\nreturn c < d; }} }}")
    fault = Mutant("Door.java", 2, 1, 2, 2, "pit", "", "", 2, "")
    assert [edit.replacement for edit in PitEdits(text).candidates(fault, description)] == expected
