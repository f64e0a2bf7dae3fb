"""The line diff: right on any input, and as `difflib` has it wherever that is cheap."""

import difflib
import random

import pytest

from greenproof.model import line_diff


def edited_at_random(seed):
    draw = random.Random(seed)
    kinds = draw.choice([2, 10, 200, 100_000])
    old = [b"%d" % draw.randrange(kinds) for _ in range(draw.randrange(400))]
    new = list(old)
    for _ in range(draw.randrange(60)):
        at, source = draw.randint(0, len(new)), draw.randint(0, len(old))
        fresh = [b"%d" % draw.randrange(kinds) for _ in range(draw.randrange(4))]
        new[at : at + draw.randrange(4)] = draw.choice([fresh, old[source : source + 5]])
    return old, new


@pytest.mark.parametrize(("spare", "per_line"), [(2_000_000, 100), (0, 3), (0, 0)])
def test_hunks_turn_the_old_text_into_the_new(monkeypatch, spare, per_line):
    monkeypatch.setattr(line_diff, "_COMPARISONS_FOR_ANY_TEXT", spare)
    monkeypatch.setattr(line_diff, "_COMPARISONS_PER_LINE", per_line)
    for seed in range(100):
        old, new = edited_at_random(seed)
        made, taken = [], None
        for before, after in line_diff.hunks(old, new):
            assert before or after
            assert taken is None or taken < before.start
            made += old[taken : before.start]
            assert len(made) == after.start
            made += new[after.start : after.stop]
            taken = before.stop
        assert made + old[taken:] == new, seed


def test_ordinary_edit_has_the_hunks_that_stored_approvals_hold():
    for seed in range(60):
        old, new = edited_at_random(seed)
        old, new = [b"first", *old, b"last"], [b"start", *new, b"end"]
        steps = difflib.SequenceMatcher(None, old, new).get_opcodes()
        wanted = [(range(a, b), range(c, d)) for tag, a, b, c, d in steps if tag != "equal"]
        assert line_diff.hunks(old, new) == wanted, seed


def test_large_fixture_with_every_fifth_row_changed_gives_just_those_rows():
    old = [b"%d,0" % row for row in range(20_000)]
    new = [b"%d,%d" % (row, row % 5 == 0) for row in range(20_000)]
    assert line_diff.hunks(old, new) == [(range(row, row + 1),) * 2 for row in range(0, 20_000, 5)]
