"""Held-out tests in Go, which must stand in the folder of their package."""

import posixpath

from greenproof.ecosystems.holdout import ControlForm, HoldoutSupport, declared_package
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree


class _GoHoldout(HoldoutSupport):
    is_compiled = True
    control_declarations = (
        ControlForm(
            r"(?m)^func Test\w*\(\w+ \*testing\.T\)", "func TestZz{name}(t *testing.T) {{ {check} }}"
        ),
    )
    control_checks = (
        ControlForm(r"\*testing\.T", 't.Error("control")'),
        ControlForm(r"\b((?:assert|require)\.Equal)\(t,", "{}(t, 1, 2)"),
    )

    def can_hold_tests(self, path: str) -> bool:
        return path.endswith("_test.go")

    def required_path(self, path: str, text: str, project_files: Tree) -> str | None:
        package = _package_under_test(text)
        candidates = [
            posixpath.join(posixpath.dirname(known), posixpath.basename(path))
            for known in project_files
            if _package_under_test(text_in(project_files, known)) == package
        ]
        return min(candidates, key=len, default=None)


def _package_under_test(text: str) -> str:
    """The package `shop_test` shares the folder of `shop`."""
    return declared_package(text).removesuffix("_test")


HOLDOUT = _GoHoldout()
