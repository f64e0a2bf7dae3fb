"""The same features, in combination."""

import pytest
from rx import find_all, replace, search


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        ("(a|ab)(c|bcd)(d*)", "abcd", ["abcd", "a", "bcd", ""]),
        (r"^(\w+)\s(\w+?)s?$", "green apples", ["green apples", "green", "apple"]),
        ("(a+)(a{2})b", "aaaaab", ["aaaaab", "aaa", "aa"]),
        ("<(.+?)>(.*)<", "<b>bold</b><i>", ["<b>bold</b><", "b", "bold</b>"]),
        ("^(?:a|ab)*?c$", "aababc", ["aababc"]),
        ("(x{1,2}){2}y", "xxxy", ["xxxy", "x"]),
    ],
)
def test_backtracking(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        ("(?:(a)|(b))+", "ab", ["ab", "a", "b"]),
        (r"(\d+,)*(\d+)", "10,20,30", ["10,20,30", "20,", "30"]),
        ("((a)|b)?c", "bc", ["bc", "b", None]),
        ("(|x)+y", "xxy", ["xxy", ""]),
        ("(a*)*b", "aab", ["aab", ""]),
    ],
)
def test_groups_in_repeats(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        (r"\b(\w+) \1\b", "it is is so", ["is is", "is"]),
        (r"^(a+)b?\1$", "aaaa", ["aaaa", "aa"]),
        (r"(a)?b\1", "b", None),
        (r"^(?=.*\d)(?!.*\s)\w{4,}$", "pass9", ["pass9"]),
        (r"(?=(\w+))\1:", "key:", ["key:", "key"]),
        (r"([ab])(?!\1)[ab]", "aabb", ["ab", "a"]),
    ],
)
def test_references_and_lookahead(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        (r"[\d.-]+", "at -3.5 C", ["-3.5"]),
        (r"[^\s,]{2,}", "a, bc,d", ["bc"]),
        (r"[\]\\]+", r"x]\y", ["]\\"]),
        ("[(|)*]+", "a(|)*b", ["(|)*"]),
        (r"a.*\n.", "ab\ncd", ["ab\nc"]),
    ],
)
def test_sets_and_escapes(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        (r"\b[a-c]\w*", "a big dog came", ["a", "big", "came"]),
        (r"\d*", "a12b", ["", "12", "", ""]),
        (r"^\w", "ab", ["a"]),
        (r"(\w)\1+", "aabcccd", ["aa", "ccc"]),
        (r"\w+(?=,|$)", "x y,z w", ["y", "w"]),
    ],
)
def test_find_all(pattern, text, expected):
    assert find_all(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, template, text, expected",
    [
        (r"(\w+)@(\w+)", r"\2\\\1", "ann@home, bo@work", r"home\ann, work\bo"),
        ("(a)|b", r"[\1]", "abc", "[a][]c"),
        (r"\b", "|", "to be", "|to| |be|"),
        (r"(\d)(?=(?:\d{3})+$)", r"\1,", "1234567", "1,234,567"),
    ],
)
def test_replace(pattern, template, text, expected):
    assert replace(pattern, template, text) == expected


@pytest.mark.parametrize("pattern", ["(a|(b)", "(a|*)", "(a)(?:b\\2)", "(x[b-a])+", "(a**)", "a|b)"])
def test_errors_deep_inside(pattern):
    with pytest.raises(ValueError):
        search(pattern, "text")
