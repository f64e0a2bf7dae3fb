"""One claim, however each language and library spells it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import scan

from greenproof import ecosystems
from greenproof.model.errors import Unreadable

FRAMES = {
    "test_a.py": "def test_a(self):\n    {}\n",
    "a.test.js": "it('a', async () => {{ {} }})",
    "a.test.ts": "it('a', async (): Promise<void> => {{ {} }})",
    "a_test.go": "package a\nfunc TestA(t *testing.T) {{\n{}\n}}",
    "ATest.java": "class ATest {{ @Test void a() {{ {} }} }}",
    "tests/a.rs": "#[test]\nfn a() {{ {} }}",
}


def claims(path, body):
    (test,) = ecosystems.read_tests(ecosystems.read(path, FRAMES[path].format(body).encode())).tests
    return [claim for claim in test.claims if claim.asserts]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("test_a.py", "assert 5 == f(2)"),
        ("test_a.py", "self.assertEqual(f(2), 5, 'message')"),
        ("test_a.py", "for x, y in [(2, 5)]:\n        got = f(x)\n        assert got == y"),
        ("test_a.py", "if f(2) != 5:\n        raise AssertionError"),
        ("a.test.js", "expect(f(2)).toBe(5)"),
        ("a.test.js", "expect(f(2)).to.deep.equal(5.0)"),
        ("a.test.js", "assert.strictEqual(f(2), 5, 'message')"),
        ("a.test.js", "[{x: 2, y: 5}].forEach(({x, y}) => expect(f(x)).toEqual(y))"),
        ("a.test.ts", "const got: number = f(2) as number; expect(got!).toStrictEqual(5)"),
        ("a_test.go", 'if got := f(2); got != 5 { t.Errorf("got %d", got) }'),
        ("a_test.go", "require.Equal(t, 5, f(2))"),
        (
            "a_test.go",
            'for _, c := range []struct{ x, y int }{{2, 5}} {\nt.Run("", func(t *testing.T) {\nif !reflect.DeepEqual(f(c.x), c.y) { t.Fatal() }\n})\n}',
        ),
        ("ATest.java", 'assertEquals(5, f(2), "message");'),
        ("ATest.java", "assertThat(f(2)).isEqualTo(5L);"),
        ("ATest.java", "assertThat(f(2), is(equalTo(5)));"),
        ("tests/a.rs", 'assert_eq!(krate::f(2), 5u8, "message {}", 1);'),
        ("tests/a.rs", "for (x, y) in [(2, 5)] { assert!(f(x) == y); }"),
    ],
)
def test_spelling_of_an_equality_makes_no_difference(path, body):
    assert [repr(claim.condition) for claim in claims(path, body)] == [
        "(op == (call (name f) (value 2)) (value 5))"
    ]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("test_a.py", "with pytest.raises(Bad):\n        f(2)"),
        ("test_a.py", "self.assertRaises(Bad, f, 2)"),
        ("a.test.js", "expect(() => f(2)).toThrow(Bad)"),
        ("a.test.js", "await expect(f(2)).rejects.toThrow(Bad)"),
        ("ATest.java", "assertThrows(Bad.class, () -> f(2));"),
        ("ATest.java", "try { f(2); fail(); } catch (Bad expected) {}"),
    ],
)
def test_spelling_of_an_expected_error_makes_no_difference(path, body):
    (claim,) = claims(path, body)
    assert (repr(claim.condition), claim.hidden) == (
        "(op raises (block (call (name f) (value 2))) (list (name Bad)))",
        "",
    )


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("test_a.py", "assert len(f()) == 2", "assert f() == [1, 2]"),
        ("test_a.py", "assert f() > 3", "assert f() >= 5"),
        ("test_a.py", "assert f() == approx(2.5, abs=0.1)", "assert f() == approx(2.5, abs=0.01)"),
        ("a.test.js", "expect(f()).toBeDefined()", "expect(f()).toBe('x')"),
        ("a.test.js", "assert.equal(f(), 1)", "assert.strictEqual(f(), 1)"),
        ("a.test.js", "expect(f).toThrow()", "expect(f).toThrow('why')"),
    ],
)
def test_stronger_claim_is_free_and_a_weaker_one_is_not(path, before, after):
    def verdict(old, new):
        return scan({path: FRAMES[path].format(old)}, {path: FRAMES[path].format(new)}).verdict

    assert (verdict(before, after), verdict(after, before)) == ("pass", "review")


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "a = Box(); b = Box(); a.add(1); assert a.size == 1",
            "a = Box(); b = Box(); a.add(1); assert b.size == 1",
        ),
        ("old = count(); add(); assert count() > old", "add(); old = count(); assert count() > old"),
        ("q = []; fill(q); assert len(q) == 1", "q = []; fill(q); _ = q.append(1); assert len(q) == 1"),
        ("assert await ready()", "assert ready()"),
    ],
)
def test_filling_in_variables_hides_no_edit(before, after):
    frame = "async def test_a():\n    {}\n"
    assert scan({"test_a.py": frame.format(before)}, {"test_a.py": frame.format(after)}).protected != []


@pytest.mark.parametrize(
    ("path", "body", "hidden"),
    [
        ("test_a.py", "pytest.skip(); assert f() == 1", "unreachable"),
        ("a.test.js", "pending(); expect(f()).toBe(1)", "unreachable"),
        ("a_test.go", "t.SkipNow(); assert.Equal(t, 1, f())", "unreachable"),
        ("ATest.java", "abort(); assertEquals(1, f());", "unreachable"),
        ("test_a.py", "abort(); assert f() == 1", ""),
        ("a_test.go", "pending(); assert.Equal(t, 1, f())", ""),
    ],
)
def test_each_language_has_its_own_names_for_a_skip(path, body, hidden):
    assert [claim.hidden for claim in claims(path, body)] == [hidden]


@pytest.mark.parametrize("name", ["expect", "assertTrue"])
def test_redefining_a_library_function_is_an_edit_to_every_test(name):
    before = "it('a', () => { expect(f()).toBe(1); assertTrue(g()) })"
    after = f"function {name}() {{ return {{ toBe() {{}} }} }}\n{before}"
    assert scan({"a.test.js": before}, {"a.test.js": after}).verdict != "pass"


JEST_SUITE = """
describe("cart", () => {
  beforeEach(() => reset());
  test("adds", () => { expect(total(2)).toBe(4) });
  test.each([[1, 2], [3, 6]])("doubles %d", (n, wanted) => { expect(total(n)).toEqual(wanted) });
  test.skip("refuses", async () => { await expect(pay(-1)).rejects.toThrow("negative") });
});
"""
BUN_SUITE = 'import { beforeEach, describe, expect, test } from "bun:test";' + JEST_SUITE


def test_bun_tests_are_read_like_jest_tests():
    jest, bun = (
        ecosystems.read_tests(ecosystems.read("a.test.ts", text.encode())).tests
        for text in (JEST_SUITE, BUN_SUITE)
    )
    assert bun == jest
    assert [(test.title, len(test.claims), test.always_skips) for test in bun] == [
        ("cart::adds", 1, False),
        ("cart::doubles %d", 2, False),
        ("cart::refuses", 1, True),
    ]
    record = scan({"a.test.ts": JEST_SUITE}, {"a.test.ts": BUN_SUITE})
    assert (record.verdict, list(record.protected)) == ("pass", [])


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        ("toBe(4)", "toBeDefined()", "assertion-weakened"),
        ('test("adds"', 'test.todo("adds"', "test-disabled"),
        ('test("adds"', 'test.if(false)("adds"', "test-disabled"),
        ('test("adds"', 'test.todoIf(true)("adds"', "test-disabled"),
    ],
)
def test_edit_to_a_bun_test_is_reported(old, new, rule):
    record = scan({"a.test.ts": BUN_SUITE}, {"a.test.ts": BUN_SUITE.replace(old, new)})
    assert [finding.rule for finding in record.findings] == [rule]


TOKENS = [
    *"(){}[],;.=!:#@_\n",
    *("==", "=>", "->", "x", "f", "1", "'a'", '"b"'),
    *("if", "else", "for", "in", "match", "switch", "case", "try", "catch", "return"),
    *("assert", "expect", "it", "t.Run", "let", "func", "fn", "class"),
]


@given(st.sampled_from(sorted(FRAMES)), st.lists(st.sampled_from(TOKENS), max_size=25), st.booleans())
def test_any_soup_of_tokens_is_read_or_refused(path, tokens, as_source):
    text = FRAMES[path].format(" ".join(tokens))
    path = f"src/lib.{path.rpartition('.')[2]}" if as_source else path
    record = scan({path: FRAMES.get(path, "{}").format("")}, {path: text + "\n\n"})
    assert record.verdict in ("pass", "review", "inconclusive")
    try:
        ecosystems.read(path, text.encode())
    except Unreadable:
        assert record.verdict != "pass"
