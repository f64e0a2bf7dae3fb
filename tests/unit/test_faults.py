"""Our own mutators for the languages with braces, and the reading of other tools' mutants."""

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenproof import languages
from greenproof.checks.mutation.backends import schema
from greenproof.checks.mutation.sampling import fair_order, ranges
from greenproof.languages.faults import Text

FRAMES = {
    "a.go": "package a\nfunc f(a int, b int) (int, error) {{\n{}\n}}\n",
    "A.java": "class A {{\nint f(int a, int b) {{\n{}\n}} }}\n",
    "a.ts": "\nfunction f(a: number, b: number) {{\n{}\n}}\n",
    "a.rs": "\nfn f(a: u8, b: u8) -> u8 {{\n{}\na }}\n",
}


def faults(path, text):
    return languages.faults_in(languages.read(path, text.encode()), text.encode())


def replacements(path, line):
    mutants = faults(path, FRAMES[path].format(line)).mutants({3})
    return {mutant.replacement for mutant in mutants if mutant.operator != "empty-function"}


@pytest.mark.parametrize("path", FRAMES)
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("g(a < b);", {"", "a >= b", "a <= b"}),
        ('g("é", a + b);', {"", '"XXé"', "a - b"}),
        ("g(!x && true);", {"", "x", "!x || true", "false"}),
        ("a += 2;", {"", "a -= 2", "3"}),
        ('logger.info("at", a + 1);', set()),
    ],
)
def test_the_same_line_gets_the_same_faults_in_each_language(path, line, expected):
    assert replacements(path, line) == expected


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("a.go", 'c := a; return c, errors.New("no")', {"return 0, nil"}),
        ("a.go", "return 0, nil", {"1"}),
        ("a.go", "if ok { }", {"!(ok)"}),
        ("a.go", "c := make([]int, 0, 8)", set()),
        ("A.java", 'throw new IllegalStateException("no" + a);', {""}),
        ("A.java", "int c = a; return c;", {"return 0;"}),
        ("a.ts", "let c: 'x' | 1 = ok ? a : b", {"!(ok)"}),
        ("a.rs", "if let Some(c) = d { }", set()),
    ],
)
def test_what_is_particular_to_a_language(path, line, expected):
    assert replacements(path, line) == expected


@pytest.mark.parametrize("path", FRAMES)
@given(
    st.lists(st.sampled_from(["g(a <\nb);", 'a = h("𝄞") * 2;', "if (x) { return; }", "a += 1;"]), min_size=1)
)
def test_a_mutant_parses_and_moves_no_other_line(path, lines):
    text = FRAMES[path].format("\n".join(lines))
    file = faults(path, text)
    for mutant in file.mutants(range(100)):
        before, after = text.split("\n"), file.mutated(mutant).decode().split("\n")
        assert after != before
        assert (after[: mutant.line - 1], after[mutant.end_line :]) == (before[: mutant.line - 1], before[mutant.end_line :])  # fmt: skip
        assert not languages.read(path, file.mutated(mutant)).gaps


def test_inline_tests_imports_and_types_hold_no_code():
    assert not faults("a.rs", "#[cfg(test)]\nmod t {\n fn f() -> u8 { 1 + 2 }\n}\n").has_code({3})
    assert not faults("a.ts", "import a from 'a'\ntype B = 1 | 2\n").has_code({1, 2})
    assert faults("a.ts", "const word = /\\w+/\n").has_code({1})


@given(st.sets(st.integers(1, 40)))
def test_ranges_hold_exactly_their_lines(lines):
    assert [line for first, last in ranges(lines) for line in range(first, last + 1)] == sorted(lines)


def read(text, *entries):
    lines = {"a.js": frozenset(range(1, text.count("\n") + 2))}
    order = SimpleNamespace(lines=lines, text=lambda path: Text(text), baseline=False, in_order=fair_order)
    return schema.read(order, entries)


def entry(line, status, columns=(1, 2), replacement="y", **more):
    place = schema.Location(*(schema.Position(line, column) for column in columns))
    return schema.Entry("EqualityOperator", place, status, replacement, path="a.js", **more)


def test_columns_are_in_utf16_units_and_a_verdict_replaces_its_plan():
    verdicts = read(
        "f('𝄞', a < b)", *(entry(1, status, (9, 14), "a <= b") for status in ("Pending", "Killed"))
    )
    assert [(m.operator, m.original, verdicts.judged[m].status) for m in verdicts.mutants] == [
        ("equality-operator", "a < b", "killed")
    ]


def test_faults_that_are_only_described_stay_apart():
    twins = (entry(1, "Survived", replacement=None, description="negated", id=n) for n in range(2))
    assert [m.replacement for m in read("  a", *twins).mutants] == ["a  // negated", "a  // negated (2)"]


def test_run_that_was_cut_short_keeps_only_its_share_of_the_uncovered():
    statuses = ["Killed", *["Pending"] * 3, *["NoCoverage"] * 8]
    verdicts = read("x\n" * 12, *(entry(line, status) for line, status in enumerate(statuses, 1)))
    assert sorted(judgement.status for judgement in verdicts.judged.values()) == [
        "killed",
        "uncovered",
        "uncovered",
    ]
    assert len(verdicts.mutants) == 12
