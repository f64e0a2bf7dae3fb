"""One feature at a time."""

from pathlib import Path

import pytest
import rx
from rx import find_all, replace, search


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        ("lamp", "a lamppost", ["lamp"]),
        ("moth", "mot", None),
        ("b.t", "a bit", ["bit"]),
        (r"\d", "room 7", ["7"]),
        (r"\W", "yes!", ["!"]),
        (r"3\.5", "345 3.5", ["3.5"]),
    ],
)
def test_characters(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        ("[xyz]", "lazy", ["z"]),
        ("[m-p]", "cargo", ["o"]),
        ("[^abc]", "cabin", ["i"]),
    ],
)
def test_sets(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        ("^ox", "box", None),
        ("end$", "end to end", ["end"]),
        (r"\bcat", "bobcat", None),
        (r"\Bcat", "bobcat", ["cat"]),
    ],
)
def test_places(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        ("go*", "gooal", ["goo"]),
        ("e+", "sleeep", ["eee"]),
        ("colou?r", "color", ["color"]),
        ("z{2}", "buzzz", ["zz"]),
        ("z{2,3}", "bzzzz", ["zzz"]),
        ("o+?", "moon", ["o"]),
    ],
)
def test_repeats(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        ("tea|coffee", "iced coffee", ["coffee"]),
        ("(ra)(in)", "train", ["rain", "ra", "in"]),
        ("(?:do)g", "hotdog", ["dog"]),
        (r"(l)\1", "hello", ["ll", "l"]),
        ("sun(?=set)", "sunset", ["sun"]),
        ("sun(?!set)", "sunset", None),
    ],
)
def test_groups(pattern, text, expected):
    assert search(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, text, expected",
    [
        ("an", "banana", ["an", "an"]),
        ("q", "banana", []),
    ],
)
def test_find_all(pattern, text, expected):
    assert find_all(pattern, text) == expected


@pytest.mark.parametrize(
    "pattern, template, text, expected",
    [
        ("cold", "warm", "cold hands, cold feet", "warm hands, warm feet"),
        ("(ring)", r"<\1>", "a ring", "a <ring>"),
    ],
)
def test_replace(pattern, template, text, expected):
    assert replace(pattern, template, text) == expected


@pytest.mark.parametrize("pattern", ["(open", "[z-a]", "*star", "a{3,1}"])
def test_errors(pattern):
    with pytest.raises(ValueError):
        search(pattern, "text")


def test_it_is_written_from_scratch():
    lines = Path(rx.__file__).read_text(encoding="utf-8").replace(",", " ").splitlines()
    imports = [line.split() for line in lines if line.split()[:1] in (["import"], ["from"])]
    assert not any("re" in words for words in imports)
