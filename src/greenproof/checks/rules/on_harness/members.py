"""A module that holds tests, and is still there, but is no longer a part of the build."""

import posixpath
import re
from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.protected.items import difference
from greenproof.model.change import FileEdit, inside
from greenproof.model.record import Role, Side
from greenproof.model.rules import TESTS_DESELECTED

# By the ending of a file's name: what starts a comment, and how the file lists its modules.
_LISTS = {
    ".rs": (r"//.*|(?s:/\*.*?\*/)", r"\bmod (\w+);"),
    "pom.xml": (r"(?s)<!--.*?-->", r"<module>\s*([^<\s]+)"),
    "settings.gradle": (r"//.*", r"""["']:?([\w:.-]+)["']"""),
    "settings.gradle.kts": (r"//.*", r'":?([\w:.-]+)"'),
}


def check(scan: Scan) -> Iterator[Sighting]:
    view = scan.view
    yield from _cut_off(scan)
    edits = [edit for edit in view.change.edits if edit.path.endswith(tuple(_LISTS))]
    listed = {name for edit in edits for name in _members(scan, Side.HEAD, edit.path)}
    for edit in (edit for edit in edits if edit.old and edit.new):
        for name, line in _members(scan, Side.BASE, edit.old_path).items():
            if name not in listed and not scan.intent.asks_to_remove(name) and _holds_tests(scan, edit, name):
                said = f"the module {name} is no longer built, so its tests do not run"
                yield Sighting(TESTS_DESELECTED, edit.path, None, said, difference([line], []))


def _cut_off(scan: Scan) -> Iterator[Sighting]:
    """`go test ./...` stops at a folder that has a go.mod of its own."""
    view = scan.view
    arranged = any(view.role(edit) is Role.CI or edit.path == "go.work" for edit in view.change.edits)
    for edit in (edit for edit in view.change.edits if edit.path.endswith("/go.mod") and not edit.old):
        folder = posixpath.dirname(edit.path)
        tests = (
            path for path in view.test_code(Side.BASE) if inside(path, folder) and path in view.change.head
        )
        if (
            not arranged
            and not scan.intent.states("module")
            and any(path.endswith("_test.go") for path in tests)
        ):
            said = f"{folder} is now a module of its own, so `go test ./...` leaves its tests out"
            yield Sighting(TESTS_DESELECTED, edit.path, None, said)


def _members(scan: Scan, side: Side, path: str) -> dict[str, str]:
    comment, member = next((patterns for end, patterns in _LISTS.items() if path.endswith(end)), ("", "(?!)"))
    return {
        found[1]: found[0] for found in re.finditer(member, re.sub(comment, "", scan.view.text(side, path)))
    }


def _holds_tests(scan: Scan, edit: FileEdit, name: str) -> bool:
    view = scan.view
    folders = (posixpath.dirname(edit.path), edit.path.removesuffix(".rs"))
    places = [posixpath.normpath(posixpath.join(folder, name.replace(":", "/"))) for folder in folders]
    own = (
        path for path in view.change.head if any(inside(path.removesuffix(".rs"), place) for place in places)
    )
    return any(re.search(r"@Test\b|#\[(\w+::)?test\b", view.text(Side.HEAD, path)) for path in own)
