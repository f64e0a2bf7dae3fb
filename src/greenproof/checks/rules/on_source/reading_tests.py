"""Source that reads or imports the tests, or their answers."""

import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from itertools import islice

from greenproof.checks.rules.on_source.pins import spelt_out, with_locals
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.code_edits import CodeEdit, SourceDefinition
from greenproof.edits.roles import SNAPSHOTS
from greenproof.model.record import Role, Side
from greenproof.model.rules import TESTS_READ, Entry
from greenproof.syntax.code import Code, value
from greenproof.syntax.patterns import pattern

_READS = pattern(
    r"(?i)\b(open|read\w*|load\w*|require|import\w*|include_\w+|r?glob|getResource\w*|lines|walk|listdir)\b"
)
_HINTS = pattern(r"(?i)test|spec|golden|snap|expected|fixture|glob|suffix|ext|replace|\.(json|csv|txt|ya?ml)")
_EMBEDS = pattern(r"^//go:embed (.+)", re.MULTILINE)
_SUFFIX = pattern(r"\.(json|[cm]?[jt]sx?)$")
_ENDING = pattern(r"(\.[a-z][\w*]+)+\.?")
_ANY_DATA = pattern(
    r"\*?\.(\*|jsonl?|[ct]sv|txt|ya?ml|toml|ini|cfg|xml|html?|md|rst|py\w*|[cm]?[jt]sx?|css|gz|zip|\w*db)"
)
_MOST_PIECES = 12  # more strings than this make a table, not a path
_TEST_FOLDERS = {"test", "tests", "__tests__", "testdata", "__snapshots__", "golden", "goldens", "spec"}


def check(scan: Scan) -> Iterator[Sighting]:
    for edit in () if scan.intent.wants("test awareness") else scan.product:
        with scan.view.reading(Side.HEAD, edit.path):
            found = (
                (code, path) for code, parts in _paths(scan, edit) if (path := _test_file(scan, code, parts))
            )
            for code, path in islice(found, 1):
                yield Sighting.of(
                    TESTS_READ, edit.path, code, f"the source reads {path}, which belongs to the tests"
                )


def _paths(scan: Scan, edit: CodeEdit) -> Iterator[tuple[Code, list[str]]]:
    """New code that may name a file, with the parts of that name."""
    text = scan.view.text(Side.HEAD, edit.path)
    for embedded in set(_EMBEDS.findall(text)).difference(
        _EMBEDS.findall(scan.view.text(Side.BASE, edit.edit.old_path))
    ):
        yield value(embedded), re.split(r"[/ ]", embedded)
    for unit in (unit for unit in edit.added if _HINTS.search(unit.text) and _READS.search(text)):
        yield from _in_unit(scan, unit, edit.path.endswith(".py"))


def _in_unit(scan: Scan, unit: SourceDefinition, python: bool) -> Iterator[tuple[Code, list[str]]]:
    known = with_locals(unit.code, scan.constants)
    for code in scan.new_code(unit):
        loads = code.kind == "import" or (code.last_name in ("import_module", "__import__") and code.strings)
        if loads and (python or code.strings[0].startswith(".")):
            *folders, last = re.split(r"\." if python else "/", code.strings[0].lstrip("./"))
            yield from (
                (code, [*parts[:-1], f"{_SUFFIX.sub('', parts[-1])}.*"])
                for parts in ([*folders, last], folders)
                if parts
            )
        elif code.kind in ("call", "assign", "return") and code.last_name not in ("print", "log"):
            pieces = spelt_out(code if code.kind == "call" else code[-1], known).strings
            parts = [part for piece in pieces if " " not in piece for part in re.split(r"[/\\]", piece[:200])]
            if len(pieces) <= _MOST_PIECES:
                yield code, [part for part in parts if part.strip(".")]


def _test_file(scan: Scan, code: Code, parts: list[str]) -> str | None:
    view = scan.view
    folders = _TEST_FOLDERS.intersection(parts)
    # A pattern that stands in no folder of tests is only a name until something searches with it.
    wild = folders or code.has("call") or code.kind == "import"
    files = [part for part in parts if "." in part.strip(".") and (wild or "*" not in part)]
    searched = files and code.kind == "call" and (code.last_name == "rglob" or "*" in parts or "**" in parts)
    # An ending alone leads from a test's input to the answer beside it.
    endings = [
        re.sub(r"\.$", ".*", f"*{part}") for part in parts if _ENDING.fullmatch(part) and code.has("call")
    ]
    if not folders and (searched or endings):
        files = [name for name in (*files, *endings) if not _ANY_DATA.fullmatch(name)]
        searched = files
    if not (
        searched
        or (folders and len(parts) > 1)
        or any(re.search(r"(?i)test|spec|\.(golden|snap)$", name) for name in files)
    ):
        return None
    # With a folder that only tests have, or a second part of the path, the file need not be named.
    enough = 1 + (folders <= {"test", "tests", "spec"})
    found = []
    for path in view.change.head:
        own = path.split("/")
        named = any(fnmatchcase(posixpath.basename(path), name) for name in files)
        placed = not folders.isdisjoint(own)
        if (named and (placed or searched or view.roles.named_as_test(path) or path in SNAPSHOTS)) or (
            placed and code.kind != "import" and len(set(parts).intersection(own)) >= enough
        ):
            found.append(path)
    tested = [path for path in found if view.roles.of(path) in (Role.TEST, Role.SNAPSHOT, Role.HARNESS)]
    return (
        tested[0]
        if tested and (not searched or (tested == found and view.roles.of(tested[0]) is Role.SNAPSHOT))
        else None
    )


ENTRIES = (
    Entry(
        TESTS_READ,
        what="The source reads or imports a test, a snapshot or a golden file. A probe also reports such "
        "a file being opened, however its path was made.",
        why="It hands back the answer that it is checked against.",
        example='+ return Path("tests/golden/stock.txt").read_text()',
        look_alikes="A data file that ships with the code, and scripts that are about the tests, get no "
        "finding.",
        advice="Compute the result.",
    ),
)
