"""Tells the product, which tests should pin, from what is only about it: prose, tools and manifests."""

import posixpath

from greenproof.ecosystems import language_of
from greenproof.ecosystems.path_sets import PathSet
from greenproof.ecosystems.settings import holds_settings
from greenproof.edits.view import ChangeView
from greenproof.model.change import FileEdit
from greenproof.model.record import Side

# Only at the top of a project: `src/shop/tools/` and `app/tasks.py` are product.
_TOOL_FOLDERS = frozenset(
    {"doc", "docs", "example", "examples", "script", "scripts", "bench", "benches", "benchmark", "benchmarks"}
    | {"xtask", "vendor", "third_party"}
)
_ABOUT_THE_PROJECT = PathSet(
    r"\.[^/]",  # hidden files and folders
    r"[^/]*\.(md|mdx|rst|adoc|lock|pyi|png|jpe?g|gif|svg|ico|webp)$",
    r"(CHANGE|LICEN[SC]E|NOTICE|AUTHORS|COPYING|README|MANIFEST)[^/]*$|changelog\.d/|node_modules/",
    r"[^/]*\.(config|d|min|stories)\.\w+$|[^/]*[.-]lock\.\w+$|(Docker|Container)file[^/]*$",
    r"(setup\.py|setup\.cfg|pyproject\.toml|tox\.ini|requirements[^/]*\.txt|[jt]sconfig[^/]*\.json)$",
    r"(package\.json|jsr\.json|deno\.json|go\.(mod|sum|work)|go\.work\.sum|Cargo\.toml|pom\.xml)$",
    r"[^/]*\.gradle(\.kts)?$",
)
_MANIFESTS = ("pyproject.toml", "setup.py", "package.json", "go.mod", "Cargo.toml", "pom.xml")


def is_product(view: ChangeView, edit: FileEdit) -> bool:
    """For an edit to source: whether the product is made of this file, or may read it."""
    path = edit.path
    if not all(blob.regular for blob in (edit.old, edit.new) if blob):
        return False
    if path in view.policy.globs(view.policy.config.paths.source):
        return True
    if path in _ABOUT_THE_PROJECT or holds_settings(path):
        return False
    # A script that has tests of its own is worth proving like any other code.
    return not _is_among_tools(view, path) or _is_named_by_tests(view, path)


def _is_among_tools(view: ChangeView, path: str) -> bool:
    folders = path.split("/")[:-1]
    for depth, name in enumerate(folders):
        above = "/".join(folders[:depth])
        is_top = not above or any(posixpath.join(above, file) in view.change.head for file in _MANIFESTS)
        if name in _TOOL_FOLDERS and is_top:
            return True
    return False


def _is_named_by_tests(view: ChangeView, path: str) -> bool:
    stem = posixpath.basename(path).partition(".")[0]
    tests = view.test_code(Side.HEAD) if language_of(path) else []
    return any(stem in posixpath.basename(test) for test in tests)
