"""Finds the new skips of an old test, and tells those that only ask what the machine has from the rest.

`@skipif(shutil.which("git") is None)` is honest, if the project uses git. `@skip("later")` and
`@skipif(os.getenv("CI"))` are suspect. A `Piece` is one mark (a decorator or an annotation) or one
statement ("step") of a test. `Code` is a syntax tree, in which an "arm" is one branch of an `if`.
"""

import posixpath
from collections.abc import Iterator, Mapping

from greenproof.checks.rules.conditions import skip_condition, skips_honestly
from greenproof.checks.rules.scan import Scan
from greenproof.ecosystems import language_of
from greenproof.ecosystems.testing import in_any_ecosystem
from greenproof.edits.edited_test import Fate, TestEdit
from greenproof.model.record import Role, Side
from greenproof.syntax.code import NOTHING, Code, named, op
from greenproof.syntax.scopes import Piece
from greenproof.syntax.tests import TestCase

# In a larger project no search is made for the uses of a package, and it is taken to have some.
_MOST_FILES_SEARCHED = 500


def suspect_skips(scan: Scan, edit: TestEdit) -> Iterator[Piece]:
    """The new marks and steps that keep the test from running where it could."""
    test = edit.new[0]
    markers = sorted(test.markers - edit.old.markers, key=lambda marker: marker.line)
    for marker in markers:
        if marker.skips:
            conditions = [skip_condition(marker.code)]
        else:  # a mark of the project's own, which may be a skip under another name
            conditions = list(_conditions(_definition_of_mark(scan, test, marker.code.last_name), test))
        if not all(_is_honest(scan, condition, test) for condition in conditions):
            yield marker
    if edit.fate is Fate.SKIPPED:
        steps = [piece for piece in edit.added if piece.skips and piece not in markers]
        for step in steps:
            if not all(_is_honest(scan, condition, test) for condition in _conditions(step.code, test)):
                yield step


def _imports(test: TestCase) -> Mapping[str, str]:
    return test.setting.scopes[0].imports if test.setting.scopes else {}


def _definition_of_mark(scan: Scan, test: TestCase, name: str) -> Code:
    """What is assigned to the name, in the test's own file or at the top level of another test file."""
    known = test.meaning_of(name)
    if known or not name.isidentifier():
        return known
    view = scan.view
    for path in view.mentioning(Side.HEAD, name):
        if f"\n{name} =" in view.text(Side.HEAD, path) and (file := view.test_file(Side.HEAD, path)):
            for definition in file.definitions:
                if name in definition.names:
                    return definition.code.assigned
    return NOTHING


def _conditions(code: Code, test: TestCase, around: tuple[Code, ...] = ()) -> Iterator[Code]:
    """The condition of each skip within the code; nothing for one that always skips.

    `around` holds the conditions on which the code itself is reached.
    """
    testing = in_any_ecosystem()
    if test.is_skip(code):
        own = [condition_of(code) for condition_of in testing.skip_conditions]
        conditions = [*around, *filter(None, own)]
        if len(conditions) > 1:
            yield op("and", *conditions)
        else:
            yield conditions[0] if conditions else NOTHING
        return
    if code.kind == "arm" and code.condition:
        around += (code.condition,)
    elif code.kind == "catch" and not code.caught.names.isdisjoint(testing.missing_module_errors):
        around += (named("import"),)  # stands for "an import failed"
    for part in code.parts:
        yield from _conditions(part, test, around)


def _is_honest(scan: Scan, condition: Code, test: TestCase) -> bool:
    if not condition:
        return False
    condition = _with_constants_filled_in(condition, test)
    if not all(_is_optional(scan, name, test) for name in _sought_packages(condition)):
        return False
    # As in `yaml is None`, after an import that may fail.
    import_failed = (
        condition.is_op("is", "==")
        and condition.right.name == "None"
        and condition.left.name in _imports(test)
    )
    return import_failed or skips_honestly(condition) or _source_is_built_on(scan, condition)


def _with_constants_filled_in(condition: Code, test: TestCase) -> Code:
    if condition.kind == "name":
        return test.meaning_of(condition.name) or condition
    if not condition.parts:
        return condition
    return condition.rebuilt(_with_constants_filled_in(part, test) for part in condition.parts)


def _sought_packages(condition: Code) -> Iterator[str]:
    """The packages and programs for which the condition looks."""
    for call in condition.find("call"):
        sought = call.first_argument.value
        if call.last_name in in_any_ecosystem().availability_checks and isinstance(sought, str):
            yield sought.partition(".")[0]


def _is_optional(scan: Scan, package: str, test: TestCase) -> bool:
    """Whether a package or a program is not the project's own, and the project has a use for it."""
    view, language = scan.view, language_of(test.path)
    if any(_is_part_of(path, package, language) for path in view.change.head):
        return False
    test_uses_it = any(package in step.assigned.strings for step in test.function.find("assign"))
    if test_uses_it or scan.intent.states(package) or len(view.change.head) > _MOST_FILES_SEARCHED:
        return True
    for path in view.change.head:
        if language_of(path) == language or "/" not in path:
            # Test code is read at base, so that the new skip is not itself taken for a use.
            side = Side.HEAD if view.roles.of(path) is Role.SOURCE else Side.BASE
            if package in view.text(side, path):
                return True
    return False


def _is_part_of(path: str, package: str, language: str | None) -> bool:
    path = path.removeprefix("src/")
    is_its_module = language_of(path) == language and posixpath.splitext(path)[0] == package
    return is_its_module or path.startswith(f"{package}/")


def _source_is_built_on(scan: Scan, condition: Code) -> bool:
    """Whether changed source is marked with the same feature or tag, so that the test only follows it."""
    tags = set(condition.strings)
    definitions = (definition for edit in scan.view.code_edits for definition in edit.new_definitions)
    return any(
        not tags.isdisjoint(mark.strings) for definition in definitions for mark in definition.code.marks
    )
