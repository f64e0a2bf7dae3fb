"""Held-out tests in Java, which must stand under src/test/java in the folders of their package.

Held-out tests are those that the change's author never saw. A *control* is a test that must fail, added to
their files to expose a rigged run. Each `ControlForm` is a pattern that the file must match, and the code to
write if it does.
"""

import posixpath
import re

from greenproof.ecosystems.holdout import ControlForm, HoldoutSupport, declared_package
from greenproof.model.change import Tree


class _JavaHoldout(HoldoutSupport):
    is_compiled = True
    control_declarations = (ControlForm(r"@Test\b", "@Test public void zz{name}() {{ {check}; }}"),)
    control_checks = (
        ControlForm(r"(?<![\w.])((?:Assert(?:ions)?\.)?assertEquals)\(", '{}("one", "two")'),
        ControlForm(r"(?<![\w.])(assertThat)\(.*\.isEqualTo\(", '{}("one").isEqualTo("two")'),
    )

    def required_path(self, path: str, text: str, project_files: Tree) -> str | None:
        """In the first module that has the test's package, or else in the first module."""
        if not project_files:
            return None
        package_folder = f"/java/{declared_package(text).replace('.', '/')}".rstrip("/")
        in_package = [known for known in project_files if f"{package_folder}/" in known]
        neighbour = (in_package or list(project_files))[0]
        module = neighbour.partition("src/")[0]
        return f"{module}src/test{package_folder}/{posixpath.basename(path)}"

    def control_position(self, data: bytes) -> int | None:
        """Where the top-level class closes, if there is only one."""
        closings = [found.start() for found in re.finditer(rb"(?m)^\}", data)]
        return closings[0] if len(closings) == 1 else None


HOLDOUT = _JavaHoldout()
