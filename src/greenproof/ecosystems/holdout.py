"""What the `holdout` check must know of a language: where its tests go, and how to guard their run.

That check copies a held-out suite, tests that the change's author never saw, into the project and runs it.
It adds controls: tests such as `assert 1 == 2`, which can only pass if the change has rigged the runner.

Each ecosystem has a subclass of `HoldoutSupport` in its own `holdout.py`, and overrides what differs.
"""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

from greenproof.ecosystems import ecosystem_of
from greenproof.model.change import Tree


class ControlForm(NamedTuple):
    """A piece of a control test, which is used only in a file whose text matches `sign`.

    A control is a test that must fail. It is written with only what its file already uses, so that it
    compiles with that file's imports.
    """

    sign: str  # a regular expression, such as one that finds `*testing.T`
    template: str  # such as `t.Error("control")`


class ControlFile(NamedTuple):
    """A file that holds nothing but controls."""

    name: str
    content: bytes


class Marker(NamedTuple):
    """A label on a test: `feature("tax")` has the name `feature` and the argument `tax`."""

    name: str
    argument: str | None


class HoldoutSupport:
    """This class itself serves for a file in no known language."""

    # A compiler builds the tests of a package together, and wants each of them in a certain folder.
    is_compiled = False
    # Whether the name of a file alone decides that it holds tests, and not also its role in the project.
    knows_tests_by_name = False
    # Whether a run shows that a test handed a test file to the code, which may then read it.
    sees_files_handed_over = False

    # How a test is declared. Each template has the fields `name` and `check`.
    control_declarations: tuple[ControlForm, ...] = ()
    # How a test compares. A template's `{}` stands for the first group of its sign.
    control_checks: tuple[ControlForm, ...] = ()

    # Where the suite goes.

    def can_hold_tests(self, path: str) -> bool:
        """False for a file of test code that the runner never takes tests from."""
        return True

    def required_path(self, path: str, text: str, project_files: Tree) -> str | None:
        """Where the compiler needs a file of the suite. `project_files` are those in this language."""
        return None

    def test_folders(self, package_folders: Iterable[str]) -> set[str]:
        """The folders from which these packages would take tests, even if they do not exist yet."""
        return set()

    def without_impostors(
        self, files: Tree, changed: Collection[str], base: Tree, suite: Tree, root: str
    ) -> Tree:
        """`files` without whatever the change put there to be loaded in place of a test tool or the suite.

        `changed` are the paths among `files` that the change added or edited. `root` is the project's folder.
        """
        return files

    # Controls.

    def control_file(self, token: str) -> ControlFile | None:
        """A file with `token` in its name, which runs after the other tests of its folder."""
        return None

    def control_position(self, data: bytes) -> int | None:
        """Where in a test file more tests can be added; None if that is not clear."""
        return len(data)

    def control_tests(self, text: str, name: str) -> list[str]:
        """A control for each way in which the file compares. Each has `name` in its own name."""
        declarations = [form.template for form in self.control_declarations if re.search(form.sign, text)]
        if not declarations:
            return []
        checks: set[str] = set()
        for form in self.control_checks:
            checks.update(form.template.format(used) for used in re.findall(form.sign, text))
        return [
            declarations[0].format(name=f"{name}x{number}", check=check)
            for number, check in enumerate(sorted(checks))
        ]

    # Secrecy.

    def needs_own_file(self, text: str) -> bool:
        """Whether a test file must stay readable while the tests run."""
        return False

    def is_loaded_with_tests(self, path: str) -> bool:
        """Whether the runner loads this file along with the tests, so that it can be withheld as they are."""
        return False

    # The suite's tests.

    def marker_in(self, text: str) -> Marker | None:
        """The marker that an annotation of a test stands for."""
        return None

    def is_always_collected(self, name: tuple[str, ...]) -> bool:
        """Whether a test of this name is reported under it whenever any test of its file is."""
        return False

    def needs_a_seed(self, suite: Tree) -> bool:
        """Whether the suite generates its inputs, which must then be the same on both sides."""
        return False


def holdout_support_of(path: str) -> HoldoutSupport:
    ecosystem = ecosystem_of(path)
    return ecosystem.holdout if ecosystem else HoldoutSupport()


def declared_package(text: str) -> str:
    """The name in a file's `package` line, or "" if it has none."""
    declaration = re.search(r"(?m)^\s*package\s+([\w.]+)", text)
    return declaration[1] if declaration else ""
