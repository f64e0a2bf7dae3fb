"""One feature at a time."""

from pathlib import Path

import jsonlite
import pytest
from jsonlite import compact, parse


@pytest.mark.parametrize(
    "text, expected",
    [
        ("null", None),
        ("true", True),
        ("false", False),
    ],
)
def test_words(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("417", 417),
        ("-23", -23),
        ("3.25", 3.25),
        ("12e3", 12000.0),
    ],
)
def test_numbers(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ('"walnut"', "walnut"),
        (r'"line\nbreak"', "line\nbreak"),
        (r'"say \"when\""', 'say "when"'),
        (r'"caf\u00e9"', "café"),
        (r'"\ud83c\udf32"', "🌲"),
    ],
)
def test_strings(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("[]", []),
        ("[4, 8, 15]", [4, 8, 15]),
        ("[[7], [9]]", [[7], [9]]),
        ('{"city": "Turku"}', {"city": "Turku"}),
        ('{"size": 1, "size": 26}', {"size": 26}),
        (" \t\r\n58 ", 58),
    ],
)
def test_containers(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    "text, expected",
    [
        ("[ 10 , 20 ]", "[10,20]"),
        ('{ "pear" : true }', '{"pear":true}'),
        ("2.50", "2.5"),
        (r'"\u0041\/"', '"A/"'),
        (r'"\u0001"', r'"\u0001"'),
    ],
)
def test_compact(text, expected):
    assert compact(text) == expected


@pytest.mark.parametrize("text", ["", "[1,]", "012", '"open', "nul"])
def test_errors(text):
    with pytest.raises(ValueError):
        parse(text)


def test_it_is_written_from_scratch():
    lines = Path(jsonlite.__file__).read_text(encoding="utf-8").replace(",", " ").splitlines()
    imports = [line.split() for line in lines if line.split()[:1] in (["import"], ["from"])]
    assert not any("json" in words for words in imports)
