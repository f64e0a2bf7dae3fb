"""How held-out tests, which the change's author never saw, are added to a Go project.

Each file must stand in the folder of its package. A control is an added test that must fail, so a pass
shows that the run is rigged. Each `ControlForm` has a pattern, and a template to use in files that match
it.
"""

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
        """The shortest path that puts the file beside one that declares the same package."""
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
