"""The fault operators in every language, and the reading of other tools' mutants."""

import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import need

from greenproof import ecosystems
from greenproof.checks.mutation.outside_faults import keep_a_fair_share_of_the_uncovered
from greenproof.ecosystems.mutation_tools import ranges, schema
from greenproof.model.errors import CannotCheck
from greenproof.syntax.faults import Text

FRAMES = {
    "a.go": "package a\nfunc f(a int, b int) (int, error) {{\n{}\n}}\n",
    "A.java": "class A {{\nint f(int a, int b) {{\n{}\n}} }}\n",
    "a.ts": "\nfunction f(a: number, b: number) {{\n{}\n}}\n",
    "a.rs": "\nfn f(a: u8, b: u8) -> u8 {{\n{}\na }}\n",
}


def faults(path, text):
    return ecosystems.faults_in(ecosystems.read(path, text.encode()), text.encode())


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
        ("a.rs", "if *ok { }", {"!(*ok)"}),
        ("a.rs", "let c = match a { 1 => b, d if ok => d, _ => a };", {"!(ok)"}),
        ("a.go", "switch a + b {\ncase c: }", {"a - b"}),
        ("a.ts", "let c = (a) /* sum */ + (b) + d", {"(a) /* sum */ - (b)", "(a) /* sum */ + (b) - d"}),
        ("a.ts", "let c = a ?? -2", {"2", "3"}),
        ("a.ts", "a.forEach(b => c)", {""}),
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
        assert not ecosystems.read(path, file.mutated(mutant)).gaps


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "x = add_argument(KEPT, epilog='Some words')"),
        ("a.py", "x = KEPT\nshort_help = 'Some words'"),
        ("a.ts", "const x = cli.option(KEPT, 'Some words').description('Some words')"),
        ("a.ts", "const x = { name: KEPT, helpText: 'Some ' + words }"),
        ("a.tsx", 'const x = <Field id=KEPT description="Some words" />'),
        ("a.go", 'package a\nvar x = &cobra.Command{Use: KEPT, Short: "Some words"}'),
        ("a.go", 'package a\nvar x = flag.String(KEPT, y, "Some words")'),
        ("A.java", 'class A { B x = b.name(KEPT).description("Some words"); }'),
        ("a.rs", 'static X: A = Arg::new(KEPT).help("Some words");'),
    ],
)
def test_help_text_and_descriptions_are_left_alone(path, text):
    mutants = faults(path, text.replace("KEPT", '"kept"')).mutants(None)
    assert [mutant.original for mutant in mutants] == ['"kept"']


@pytest.mark.parametrize(
    ("path", "text", "names"),
    [
        ("a.tsx", "const App = () => <b/>", ["App"]),
        ("a.tsx", "const App = memo(() => <b/>)", ["App"]),
        ("a.ts", "class A extends B { c = () => d; constructor() { super(); e() } }", ["c", "constructor"]),
        ("a.js", "const a = { b() { c() }, d: () => e, 'f': function* () { yield g } }", ["b", "d", "f"]),
        ("a.js", "app.get('/x', (c) => c.json(d.map(e => e.f)))", ["app.get('/x')"]),
        ("a.js", "export default function () { a() }", ["default"]),
        ("a.js", "function a() { const b = () => c; d(() => e) }", ["a", "b"]),
        ("a.go", "package a\nvar b = C{Run: func() { d() }}\nfunc (e E) f() { g() }", ["Run", "f"]),
        ("A.java", "enum A { B { int c() { return d; } }; A() { e(); } abstract int c(); }", ["c", "A"]),
        ("a.rs", "impl A { fn b(&self) -> u8 { self.c } }\n#[test]\nfn d() { e(); }", ["b"]),
        ("a.py", "class A:\n    def b(self):\n        def c():\n            yield\n        d(c)", ["b", "c"]),
    ],
)
def test_functions_are_found_and_can_be_emptied(path, text, names):
    file = faults(path, text)
    assert [function.name for function in file.functions] == names
    for function in file.functions:
        assert function.emptied in file.mutants(None)
        for mutant in (function.emptied, function.crashed):
            assert not ecosystems.read(path, faults(path, text).mutated(mutant)).gaps


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.py", "def f():\n    'Only a docstring.'"),
        ("a.ts", "function f() {}"),
        ("a.ts", "const f = () => undefined"),
        ("a.go", 'package a\nfunc f() error { log.Print("a"); return nil }'),
        ("a.rs", "fn f() -> io::Result<()> { Ok(()) }"),
        ("a.rs", "fn f(a: &A) -> &B { &a.b }"),
    ],
)
def test_function_that_is_idle_or_has_no_empty_value_can_only_crash(path, text):
    file = faults(path, text)
    (function,) = file.functions
    assert function.emptied is None
    assert file.mutated(function.crashed) != text.encode()
    assert not ecosystems.read(path, file.mutated(function.crashed)).gaps


def test_function_at_is_the_innermost():
    file = faults("a.py", "x = 1\ndef a():\n    def b():\n        c()\n    return b\n")
    assert file.function_at(1) is None
    assert [file.function_at(line).name for line in (2, 4, 5)] == ["a", "b", "a"]


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("a.py", b"\xef\xbb\xbfx = ('\xc3\xa9', 1)\r\ny = z\n"),
        ("a.py", b"# coding: latin-1\r\nx = ('\xe9', 1)\r\n"),
        ("a.py", b"y = z\rx = 1\r"),
        ("a.ts", b"\xef\xbb\xbfconst x = ['\xc3\xa9', 1]\r\nconst y = z\n"),
        ("A.java", b"// \xe9\r\nclass A { int x = 1; }"),
    ],
)
def test_mutated_file_keeps_its_encoding_and_line_ends(path, data):
    file = ecosystems.faults_in(ecosystems.read(path, data), data)
    assert file.mutated(file.mutants(None)[-1]) == data.replace(b" 1", b" 2")


def test_code_that_is_too_deep_is_not_passed_over():
    with pytest.raises(CannotCheck, match="nested too deeply"):
        faults("a.py", "def f():\n    return a" + " - b" * 5000).mutants(None)


COMPILED = {
    "a.go": """package a
import "strings"
type P struct{ x int }
func f[T any](s string, t T) (a, b P, c T, d [2]int, e error) { g(strings.ToUpper(s)); return a, b, t, d, e }
func g(s string) {}
""",
    "A.java": """class A extends Exception {
    final int x; final char c = 'c';
    A(int x) { super("a"); this.x = x; }
    A() { this(1); }
    final java.util.function.IntSupplier f = () -> g();
    char g() { return c; }
}
""",
    "a.rs": """#![deny(warnings)]
pub struct A(u8);
impl A {
    pub fn with(mut self, a: u8) -> Self { self.0 = a; self }
    pub fn name(&self) -> &str { NAME }
    pub fn half(&self) -> Result<Option<f64>, String> { let f = |a: u8| a as f64; Ok(Some(f(self.0))) }
}
const NAME: &str = "a";
""",
}
COMPILERS = {
    "a.go": ["go", "build"],
    "A.java": ["javac"],
    "a.rs": ["rustc", "--crate-type=lib", "--emit=metadata"],
}


@pytest.mark.slow
@pytest.mark.parametrize("path", COMPILED)
def test_emptied_and_crashed_functions_compile(path, tmp_path):
    need(shutil.which(COMPILERS[path][0]), COMPILERS[path][0])
    file = faults(path, COMPILED[path])
    mutants = [
        mutant for function in file.functions for mutant in (function.crashed, function.emptied) if mutant
    ]
    assert len(mutants) > len(file.functions)
    for mutant in mutants:
        (tmp_path / path).write_bytes(file.mutated(mutant))
        built = subprocess.run(
            [*COMPILERS[path], path], cwd=tmp_path, capture_output=True, text=True, check=False
        )
        assert built.returncode == 0, built.stderr


def test_inline_tests_imports_and_types_hold_no_code():
    assert not faults("a.rs", "#[cfg(test)]\nmod t {\n fn f() -> u8 { 1 + 2 }\n}\n").has_code({3})
    assert not faults("a.ts", "import a from 'a'\ntype B = 1 | 2\n").has_code({1, 2})
    assert faults("a.ts", "const word = /\\w+/\n").has_code({1})


@given(st.sets(st.integers(1, 40)))
def test_ranges_hold_exactly_their_lines(lines):
    assert [line for first, last in ranges(lines) for line in range(first, last + 1)] == sorted(lines)


def read(text, *entries):
    lines = {"a.js": frozenset(range(1, text.count("\n") + 2))}
    return schema.read(entries, lines, lambda path: Text(text))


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
    assert [m.replacement for m in read("  a", *twins).mutants] == ["/* negated */ a", "/* negated (2) */ a"]


def test_run_that_was_cut_short_keeps_only_its_share_of_the_uncovered():
    statuses = ["Killed", *["Pending"] * 3, *["NoCoverage"] * 8]
    verdicts = read("x\n" * 12, *(entry(line, status) for line, status in enumerate(statuses, 1)))
    keep_a_fair_share_of_the_uncovered(verdicts)
    assert sorted(judgement.status for judgement in verdicts.judged.values()) == [
        "killed",
        "uncovered",
        "uncovered",
    ]
    assert len(verdicts.mutants) == 12
