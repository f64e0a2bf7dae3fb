"""Held-out tests in Rust, which are integration tests in a crate's tests/ folder.

Held-out tests are those that the change's author never saw. A *control* is a test that must fail, added to
their files to expose a rigged run. Each `ControlForm` is a pattern that the file must match, and the code to
write if it does.
"""

import posixpath
import re
from collections.abc import Iterable

from greenproof.ecosystems.holdout import ControlForm, HoldoutSupport
from greenproof.model.change import Tree

_CRATE_ROOT = r"(?P<crate>.*/|)src/(lib|main)\.rs"
_TEST_ATTRIBUTE = r"#\[[\w:]*test"


class _RustHoldout(HoldoutSupport):
    is_compiled = True
    control_declarations = (ControlForm(r"#\[test\]", "#[test] fn zz{name}() {{ {check}; }}"),)
    control_checks = (ControlForm(r"(?<![\w:])assert_eq!", "assert_eq!(1, 2)"),)

    def required_path(self, path: str, text: str, project_files: Tree) -> str | None:
        """In the outermost crate."""
        candidates = []
        for known in project_files:
            if root := re.fullmatch(_CRATE_ROOT, known):
                candidates.append(f"{root['crate']}tests/{path}")
        return min(candidates, key=len, default=None)

    def test_folders(self, package_folders: Iterable[str]) -> set[str]:
        return {posixpath.join(folder, "tests") for folder in package_folders}

    def needs_own_file(self, text: str) -> bool:
        # A file with no test in it is the input of a test that runs the compiler.
        return "file!()" in text or not re.search(_TEST_ATTRIBUTE, text)


HOLDOUT = _RustHoldout()
