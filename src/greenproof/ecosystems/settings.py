"""Reads the settings of test tools as dotted keys and words, so that they can be compared by value.

The JSON `{"jest": {"roots": ["a", "b"]}}` becomes `{"jest.roots": ("a", "b")}`.

One revision's tests are also run on the other revision's code. A file such as `package.json` belongs to both,
so a `Mixer` makes a version with the test settings of the one and everything else of the other.

Each ecosystem's `settings.py` lists its own files. This module finds the right one for a path.
"""

import json
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from greenproof import ecosystems
from greenproof.ecosystems.path_sets import PathSet
from greenproof.ecosystems.tables import Settings, Words, dotted, flatten, leaves, load, read_yaml
from greenproof.model.change import Blob, Change, Tree
from greenproof.model.errors import Unreadable
from greenproof.syntax.code import Code
from greenproof.syntax.patterns import pattern

Entry = tuple[str, Words]  # a key may have several entries, which add up
# Takes a path, its content on the side of the code, and its content on the side of the tests.
Mixer = Callable[[str, Blob | None, Blob | None], Blob | None]

# The keys that hold the least coverage that passes, such as `fail_under`, `threshold` or `nyc.lines`.
FLOOR = pattern(
    r"(?i)fail.under|threshold|minimum|(nyc|c8|coverage)\.(\w+\.)*(lines|branches|functions|statements"
    r"|target)$|^(lines|branches|functions|statements)$"
)
_NUMBER = pattern(r"\d+(\.\d+)?")
# In any tool, a key with one of these parts only says how results are shown.
_COSMETIC_PARTS = ("verbose", "silent", "color", "colors", "name", "comment")
_COSMETIC_SHAPE = pattern(r"\w*reporters?|show\w+")
_VARIABLE = pattern(r"(?m)^(?:export )?([\w-]+)\s*=\s*(.*)")  # `KEY=value` or `export KEY=value`


def entries_by_ending(name: str, blob: Blob) -> Iterator[Entry]:
    """Reads a program, YAML or TOML, as the name's ending says, and anything else as JSON."""
    if ecosystems.language_of(name):
        return _entries_in_program(ecosystems.read(name, blob.read()).code, "")
    if name.endswith((".yml", ".yaml")):
        return _entries_in_document(read_yaml(blob.text()))
    if name.endswith(".toml"):
        return _entries_in_document(load(name, blob))
    return _entries_in_document(json.loads(blob.text()))


def entries_of_variables(name: str, blob: Blob) -> Iterator[Entry]:
    """Reads lines such as `KEY=value`."""
    for key, value in _VARIABLE.findall(blob.text()):
        yield key, (value,)


def _entries_in_document(document: Any) -> Iterator[Entry]:
    for key, value in leaves(document):
        if key.startswith(("scripts", "tasks")):  # a command line stays whole
            yield key, (str(value),)
        else:
            yield from flatten(value, key).items()


def _entries_in_program(code: Code, key: str) -> Iterator[Entry]:
    """The pairs of every object that the program writes out."""
    if code.kind == "pair":
        yield from _entries_in_program(code.assigned, dotted(key, code.key.value))
    elif key and code.kind != "list" and not code.has("pair"):
        yield key, (_as_word(code),)
    else:
        for part in code.parts:
            yield from _entries_in_program(part, key)


def _as_word(code: Code) -> str:
    if code.kind != "value":
        return code.text
    return str(code.value).lower() if isinstance(code.value, bool) else str(code.value)


class SettingsFormat(NamedTuple):
    """A kind of file that holds settings by itself."""

    paths: PathSet
    entries: Callable[[str, Blob], Iterable[Entry]] = entries_by_ending  # given the file's name
    # In a file that also says other things, patterns for the start of the keys that are about tests.
    test_keys: tuple[str, ...] = ()
    # Without a mixer, the whole file goes with the code, as a build file must.
    mix: Mixer | None = None
    # Whether it governs tests that stand inside source, and so matters in a folder with no file of tests.
    governs_source: bool = False


class ComparedSettings(NamedTuple):
    """A folder's settings on both sides. A path is None if no file there holds the runner's settings."""

    old_path: str | None
    new_path: str | None
    old: Settings
    new: Settings


class FolderSettings(NamedTuple):
    """For a runner that picks one of several files in a folder, so that those must be read together."""

    files: tuple[str, ...]
    shared_files: tuple[str, ...]  # those of `files` that also say things about the product
    mix: Mixer  # for `shared_files`
    in_force: Callable[[Tree, str], Settings]  # for a folder, whether its own or from above
    compare: Callable[[Change, str], ComparedSettings]  # for a folder; raises `Unreadable`


class SettingsFiles(NamedTuple):
    """All that one ecosystem knows about the settings of its test tools."""

    formats: tuple[SettingsFormat, ...] = ()
    by_folder: FolderSettings | None = None
    variables: tuple[str, ...] = ()  # how the names of its tools' environment variables start
    cosmetic_parts: tuple[str, ...] = ()  # parts of keys that change neither what runs nor what passes
    # Takes a key and all settings before and after. It says whether the tests got no easier to pass.
    is_no_looser: Callable[[str, Settings, Settings], bool] | None = None


@cache
def _all_files() -> list[SettingsFiles]:
    return [ecosystem.settings for ecosystem in ecosystems.ECOSYSTEMS]


@cache
def _all_formats() -> list[SettingsFormat]:
    variables = tuple(variable for files in _all_files() for variable in files.variables)
    return [
        *(file_format for files in _all_files() for file_format in files.formats),
        SettingsFormat(PathSet(files=[".env", ".env.test"]), entries_of_variables, variables),
        SettingsFormat(PathSet(files=["codecov.yml", "codecov.yaml", ".codecov.yml", ".codecov.yaml"])),
    ]


def format_of(path: str) -> SettingsFormat | None:
    return next((file_format for file_format in _all_formats() if path in file_format.paths), None)


def holds_settings(path: str) -> bool:
    """Whether `read_settings` can read the file. For files that go together, see `folder_settings_of`."""
    return format_of(path) is not None


def all_folder_settings() -> list[FolderSettings]:
    return [files.by_folder for files in _all_files() if files.by_folder]


def folder_settings_of(path: str) -> FolderSettings | None:
    name = posixpath.basename(path)
    return next((settings for settings in all_folder_settings() if name in settings.files), None)


def read_settings(path: str, blob: Blob | None) -> Settings:
    """Empty for a file that is absent or holds no settings. Raises `Unreadable`."""
    file_format = format_of(path)
    if blob is None or file_format is None:
        return {}
    settings: Settings = {}
    try:
        for key, words in file_format.entries(posixpath.basename(path), blob):
            settings[key] = (*settings.get(key, ()), *words)
    except (ValueError, SyntaxError, RecursionError) as error:  # JSON's and XML's errors are among these
        raise Unreadable(str(error)) from None
    about_tests = re.compile("|".join(file_format.test_keys))
    return {key: words for key, words in settings.items() if about_tests.match(key)}


def with_settings_of(path: str, code: Blob | None, tests: Blob | None) -> Blob | None:
    """A file of settings, as it is when one side's code meets the other's tests. Raises `Unreadable`."""
    if folder_settings := folder_settings_of(path):
        is_shared = posixpath.basename(path) in folder_settings.shared_files
        return folder_settings.mix(path, code, tests) if is_shared else code
    file_format = format_of(path)
    return file_format.mix(path, code, tests) if file_format and file_format.mix else code


def is_cosmetic(key: str) -> bool:
    """Whether a key changes neither which tests run nor what counts as passing."""
    own_parts = [part.lower() for files in _all_files() for part in files.cosmetic_parts]
    return any(
        part in _COSMETIC_PARTS or part in own_parts or _COSMETIC_SHAPE.fullmatch(part)
        for part in key.lower().split(".")
    )


def is_no_looser(key: str, old: Settings, new: Settings) -> bool:
    """Whether the change to a key is known to leave the tests at least as hard to pass."""
    if FLOOR.search(key):
        return _floor(new.get(key, ())) >= _floor(old.get(key, ()))
    if "strict" in key and new.get(key) == ("true",):
        return True
    return any(files.is_no_looser(key, old, new) for files in _all_files() if files.is_no_looser)


def _floor(words: Words) -> float:
    return float(words[0]) if words and _NUMBER.fullmatch(words[0]) else 0.0
