"""Tells whether a package's tests run what its `build` script writes, which a fresh copy lacks."""

import posixpath
import re

from greenproof.ecosystems.javascript.manifest import package_in
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree, inside

_OUTPUT_FOLDERS = ("dist", "build", "lib", "out")
_TEST_CODE = re.compile(r"(?:(?:^|/)(?:__)?(?:tests?|spec|e2e)(?:__)?/.*|[./](?:test|spec))\.[cm]?[jt]sx?$")
_JOINT = re.compile(r"""['"], *['"]""")  # between the arguments of path.join
_UPWARDS = re.compile(r"""['"`/](\.\./[\w./-]+)['"`]|(?:require\(|from )['"](\.\.[./]*)['"]""")


def needs_build(tree: Tree, root: str) -> bool:
    package = package_in(tree, root)
    if "build" not in package.scripts:
        return False
    own = {posixpath.relpath(path, root or "."): blob for path, blob in tree.items() if inside(path, root)}
    missing = set(_OUTPUT_FOLDERS) - {path.partition("/")[0] for path in own}
    for test in filter(_TEST_CODE.search, own):
        for target in _targets(text_in(own, test)):
            place = posixpath.normpath(posixpath.join(posixpath.dirname(test), target))
            if place == ".":  # the package itself, which is entered through its `main`
                place = posixpath.normpath(str(package.main))
            if place.partition("/")[0] in missing:
                return True
    return False


def _targets(text: str) -> list[str]:
    """The paths in a file that lead out of its folder."""
    return [found[1] or found[2] for found in _UPWARDS.finditer(_JOINT.sub("/", text))]
