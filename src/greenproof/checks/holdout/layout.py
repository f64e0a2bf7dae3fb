"""Lays a suite among the project's tests, in a tree where only the source is the change's."""

import posixpath
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace

from greenproof.ecosystems import language_of
from greenproof.ecosystems.toolchain import text_in
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob, Tree, ancestors, inside
from greenproof.model.policy import Globs
from greenproof.model.record import Role

COMPILED = ("go", "java", "rust")
_SUBFOLDER = "held_out"
# The project's folder comes first on the import path, so a new module there can replace any of these.
_TOOLS = re.compile(
    r"_?_?(pytest|greenproof|hypothesis)\w*|pluggy|iniconfig|packaging|pygments|py|exceptiongroup|tomli|unittest|doctest"
)
_PLUGIN_LISTS = Globs(["*.egg-info/entry_points.txt", "*.dist-info/entry_points.txt"])


@dataclass(frozen=True)
class Layout:
    files: Tree  # by their paths in the repository
    tests: tuple[str, ...]


def lay(suite: Tree, base: ChangeView) -> Layout:
    """`base` is a view of the base revision alone, so the change has no say in where the suite goes."""
    folder, mirrors = _folder(suite, base)
    files = {}
    for path, blob in suite.items():
        home = None if mirrors else _in_package(base, path, text_in(suite, path))
        files[home or posixpath.normpath(posixpath.join(folder, path))] = blob
    tree = {**base.change.base, **files}  # since a file's role can depend on its text
    laid = ChangeView(replace(base.change, base=tree, head=tree), base.policy)
    return Layout(files, tuple(sorted(path for path in files if _is_test(laid, path))))


def _in_package(base: ChangeView, path: str, text: str) -> str | None:
    """Where a file must stand for its compiler."""
    language, name = language_of(path), posixpath.basename(path)
    if language not in COMPILED:
        return None
    own = [
        known for known in base.change.base if language_of(known) == language and inside(known, _here(base))
    ]
    if language == "rust":
        crates = (found[1] for known in own if (found := re.fullmatch(r"(.*/|)src/(lib|main)\.rs", known)))
        return min((f"{crate}tests/{path}" for crate in crates), key=len, default=None)
    package = _package(text)
    if language == "go":
        folders = (
            posixpath.dirname(known) for known in own if _package(text_in(base.change.base, known)) == package
        )
        return min((posixpath.join(folder, name) for folder in folders), key=len, default=None)
    ending = f"/java/{package.replace('.', '/')}".rstrip("/")
    modules = [known.partition("src/")[0] for known in sorted(own, key=lambda k: f"{ending}/" not in k)]
    return f"{modules[0]}src/test{ending}/{name}" if modules else None


def _package(text: str) -> str:
    named = re.search(r"(?m)^\s*package\s+([\w.]+)", text)
    return named[1].removesuffix("_test") if named else ""


def _here(base: ChangeView) -> str:
    return base.policy.folder or (base.change.checkout.folder if base.change.checkout else "")


def _is_test(base: ChangeView, path: str) -> bool:
    if path.endswith(".py"):
        return base.roles.looks_like_test(path)
    return base.roles.of(path) is Role.TEST and (language_of(path) != "go" or path.endswith("_test.go"))


def _folder(suite: Tree, base: ChangeView) -> tuple[str, bool]:
    """Also whether the suite's own paths say where each file goes from there."""
    policy, tree = base.policy, base.change.base
    if policy.config.holdout.into is not None:
        return posixpath.join(policy.folder, policy.config.holdout.into), True
    here, languages = _here(base), {language_of(path) for path in suite} - {None}
    languages = {"python"} if "python" in languages or not languages else languages
    own = [path for path in tree if inside(path, here) and language_of(path) in languages]
    visible = [path for path in own if _is_test(base, path)]
    counts = Counter(folder for path in visible for folder in ancestors(path))
    # In a compiled language, a package or crate with no tests yet is as good a sign of the suite's place.
    packages = {folder for path in own if language_of(path) in COMPILED for folder in ancestors(path)}
    known = {
        *counts,
        *visible,
        *packages,
        *(posixpath.join(f, "tests") for f in packages if "rust" in languages),
    }
    tests = (path for path in suite if _is_test(base, path) or language_of(path) in languages - {"python"})
    tops = {path.partition("/")[0] for path in tests}
    for root in (here, ""):
        if any(posixpath.join(root, top) in known for top in tops):
            return root, True  # it mirrors the project, as the held-back half of a split does
    usual = max((folder for folder in counts if 2 * counts[folder] > len(visible)), key=len, default=here)
    # tests/, not tests/unit/
    usual = min(
        (f for f in (usual, *ancestors(usual)) if base.roles.in_test_folder(f"{f}/x")), key=len, default=usual
    )
    laid = {posixpath.join(usual, path): blob for path, blob in suite.items()}
    replaces = any(tree.get(path, blob) != blob and not _is_test(base, path) for path, blob in laid.items())
    return posixpath.join(usual, _SUBFOLDER) if replaces else usual, False


def with_suite(tree: Tree, added: Tree, view: ChangeView, root: str) -> dict[str, Blob]:
    """`tree`, which has base's harness, with the suite in it and nothing to stand in for the runner."""
    base = view.change.base
    folders = {folder for path in added for folder in ancestors(path)}
    files = {
        path: blob
        for path, blob in tree.items()
        if path not in folders and added.keys().isdisjoint(ancestors(path))
    }
    known = {_module(path, root) for path in base}
    helpers = {posixpath.splitext(path)[0] for path in added if path.endswith(".py")}
    for path in [path for path in files if path in view.change.head and files[path] != base.get(path)]:
        if path in _PLUGIN_LISTS and path in base:
            files[path] = base[path]
        elif path in _PLUGIN_LISTS or _stands_in(path, root, known, helpers):
            del files[path]
    return files | dict(added)


def _module(path: str, root: str) -> str:
    """The top-level module to which a file belongs, seen from the project's folder."""
    relative = path[len(root) :].lstrip("/").removeprefix("src/") if inside(path, root) else ""
    return re.split(r"[./]", relative)[0] if relative.endswith((".py", ".pyc", ".so", ".pyd")) else ""


def _stands_in(path: str, root: str, known: Collection[str], helpers: Collection[str]) -> bool:
    """Whether a file would be imported in place of a test tool, or of one of the suite's modules."""
    if path.endswith("/__init__.py") and posixpath.dirname(path) in helpers:
        return True  # a package wins over a module of its name
    name = _module(path, root)
    return name not in known and bool(_TOOLS.fullmatch(name))
