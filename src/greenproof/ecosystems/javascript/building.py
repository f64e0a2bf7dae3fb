"""Tells whether a package's tests run what its `build` script writes, which a fresh copy lacks."""

import posixpath
import re

from greenproof.ecosystems.javascript.manifest import package_in
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree, inside

_OUTPUT_FOLDERS = ("dist", "build", "lib", "out")
# Such as `tests/helpers.js` and `cart.spec.ts`.
_TEST_CODE = re.compile(r"(?:(?:^|/)(?:__)?(?:tests?|spec|e2e)(?:__)?/.*|[./](?:test|spec))\.[cm]?[jt]sx?$")
_ARGUMENT_SEPARATOR = re.compile(r"""['"], *['"]""")  # between the arguments of path.join
# A path that starts with `../`, or an import of nothing but dots, such as `require("..")`.
_PATH_TO_PARENT = re.compile(r"""['"`/](\.\./[\w./-]+)['"`]|(?:require\(|from )['"](\.\.[./]*)['"]""")


def needs_build(tree: Tree, root: str) -> bool:
    package = package_in(tree, root)
    if "build" not in package.scripts:
        return False
    package_files = {
        posixpath.relpath(path, root or "."): blob for path, blob in tree.items() if inside(path, root)
    }
    uncommitted_folders = set(_OUTPUT_FOLDERS) - {path.partition("/")[0] for path in package_files}
    for test in filter(_TEST_CODE.search, package_files):
        for target in _outward_paths(text_in(package_files, test)):
            place = posixpath.normpath(posixpath.join(posixpath.dirname(test), target))
            if place == ".":  # the package itself, which is entered through its `main`
                place = posixpath.normpath(str(package.main))
            if place.partition("/")[0] in uncommitted_folders:
                return True
    return False


def _outward_paths(text: str) -> list[str]:
    """The paths in a file that lead out of its folder."""
    return [found[1] or found[2] for found in _PATH_TO_PARENT.finditer(_ARGUMENT_SEPARATOR.sub("/", text))]
