"""Languages that have no ecosystem here. greenproof knows just enough to say that their tests did not run."""

import posixpath
import re
from typing import NamedTuple


class Language(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    project_files: tuple[str, ...] = ()  # any of these makes its folder the home of the code below it
    is_script: bool = False  # each file stands alone, so a test is its own only if the test names it


UNSUPPORTED = (
    Language("C", (".c", ".h", ".cc", ".cpp", ".cxx", ".hpp")),
    Language("Clojure", (".clj", ".cljs", ".cljc")),
    Language("Dart", (".dart",), ("pubspec.yaml",)),
    Language("Elixir", (".ex", ".exs"), ("mix.exs",)),
    Language("Erlang", (".erl",)),
    Language("Haskell", (".hs",)),
    Language("Julia", (".jl",)),
    Language("Lua", (".lua",)),
    Language(".NET", (".cs", ".fs", ".vb")),
    Language("OCaml", (".ml",)),
    Language("Perl", (".pl", ".pm", ".t")),
    Language("PHP", (".php",), ("composer.json",)),
    Language("PowerShell", (".ps1", ".psm1"), is_script=True),
    Language("R", (".R", ".r")),
    Language("Ruby", (".rb",), ("Gemfile",)),
    Language("shell", (".sh", ".bash", ".zsh", ".bats"), is_script=True),
    Language("SQL", (".sql",), is_script=True),
    Language("Swift", (".swift", ".m"), ("Package.swift",)),
    Language("Zig", (".zig",)),
)

_SUFFIXES_OF_TESTS = (".bats", ".t")
_LAST_WORDS_OF_TESTS = frozenset({"test", "tests", "Test", "Tests", "spec", "unittest", "SUITE"})
_CAMEL_CASE_TEST = re.compile(r"[a-z](Tests?|Spec)$")
_TEST_FOLDERS = frozenset({"test", "tests", "Test", "Tests", "spec"})
_TEST_PROJECTS = (".Test", ".Tests")  # as in `Shop.Tests/`


def is_named_as_test(path: str) -> bool:
    """By the habits of most languages: `test_pay.c`, `pay_spec.rb`, `PayTests.cs`."""
    stem, suffix = posixpath.splitext(posixpath.basename(path))
    if suffix in _SUFFIXES_OF_TESTS or stem.startswith(("test_", "test-")) or stem == "runtests":
        return True
    *first_words, last_word = re.split(r"[._-]", stem)
    return bool(first_words and last_word in _LAST_WORDS_OF_TESTS) or bool(_CAMEL_CASE_TEST.search(stem))


def is_in_test_folder(path: str) -> bool:
    folders = posixpath.dirname(path).split("/")
    return folders[-1] in _TEST_FOLDERS or any(folder.endswith(_TEST_PROJECTS) for folder in folders)
