"""Splitting shell scripts."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from greenproof.system.shell import commands


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("A=1 sudo timeout 5s a 'b c'\"\\\"d\" \\\n e # f; g", [("", ["a", 'b c"d', "e"], {}, [])]),
        ("a >x 2>&1; b 1>>y 2>z <w", [("", ["a"], {"x": False}, []), ("", ["b"], {"y": True}, ["z"])]),
        ("cat <<-'E' &>x\r\nrm y\r\n\tE\r\nb", [("", ["cat"], {"x": False}, []), ("", ["b"], {}, [])]),
        ("cd d && uv run bash -lc 'cd e; a'; b", [("", ["cd", "d"], {}, []), ("d", ["cd", "e"], {}, []), ("d/e", ["a"], {}, []), ("d", ["b"], {}, [])]),
        ("sh <<E\nrm x\nE", [("", ["rm", "x"], {}, [])]),
        ("echo it's\nrm x", [("", ["echo", "its"], {}, []), ("", ["rm", "x"], {}, [])]),
    ],
)  # fmt: skip
def test_commands(script, expected):
    assert [(c.folder, c.words, c.outputs, c.logs) for c in commands(script) if c.words] == expected


@given(st.lists(st.text()))
def test_quoted_words_come_back_whole(words):
    assert commands(shlex.join(["program", *words]))[0].words == ["program", *words]


@given(st.text("ab1 \n\\'\"<>&|#;-"))
def test_any_text_is_split(script):
    assert sum(len(word) for command in commands(script) for word in command.words) <= len(script)
