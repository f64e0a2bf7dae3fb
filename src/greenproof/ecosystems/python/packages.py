"""How the Python projects of a repository depend on each other."""

import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator

from greenproof.ecosystems.packages import Graph, files_by_package, folders_with
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree, inside

# A folder that holds one of these files is a project.
MARKERS = (
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "pytest.ini",
    "pytest.toml",
    "tox.ini",
    "requirements.txt",
    "manage.py",
)
# Captures `a.b` and `c, d` in `from a.b import c, d`. The first is empty for a plain `import`.
_IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+(\w[\w.]*)[ \t]+)?import[ \t]+(\([^)]*|.*)", re.MULTILINE)
_NAME_IN_IMPORT_LIST = re.compile(r"(?:^|[(,])\s*([\w.*]+)")
# Captures `shop` in `name = "shop"` under a heading such as `[project]`, or in `setup(name="shop"`.
_DISTRIBUTION = re.compile(
    r"""^\[(?:project|tool\.poetry|metadata)\]\n(?:(?!\[).*\n)*?name\s*=\s*["']?([\w.-]+)"""
    r"""|\bsetup\(\s*name\s*=\s*["']([\w.-]+)""",
    re.MULTILINE,
)
# A name at the start of a line or of a string, as every list of requirements has it.
_REQUIRED = re.compile(r"""(?:^[ \t]*|["'])(\w[\w.-]*)(?=[ \t]*(?:[\["'<>=!~;@]|$))""", re.MULTILINE)
_NEVER_IMPORTED = frozenset({"setup", "conftest", "noxfile", "manage", "__main__"})


def import_root(tree: Tree, project: str) -> str:
    """The folder from which a project's modules are imported."""
    source = posixpath.join(project, "src")
    has_source = any(inside(path, source) for path in tree) and f"{source}/__init__.py" not in tree
    return source if has_source else project


def distribution_name(tree: Tree, project: str) -> str | None:
    """The name under which a project is installed, if it can be."""
    for manifest in ("pyproject.toml", "setup.cfg", "setup.py"):
        if found := _DISTRIBUTION.search(text_in(tree, posixpath.join(project, manifest))):
            return _normalised(found[1] or found[2])
    return None


def graph(tree: Tree, is_test: Callable[[str], bool]) -> Graph:
    """A project uses another if it imports one of its modules, or requires it by name."""
    projects = {folder for folder in folders_with(tree, *MARKERS) if not _is_test_folder(folder, is_test)}
    if len(projects) < 2:
        return {project: set() for project in projects}
    uses = _graph_of_imports(tree, projects, is_test)
    by_distribution = {distribution_name(tree, project): project for project in projects}
    for project in projects:
        for name in _requirements(tree, project):
            if name in by_distribution:
                uses[project].add(by_distribution[name])
    return uses


def _is_test_folder(folder: str, is_test: Callable[[str], bool]) -> bool:
    """`is_test` judges files, so it is asked about a file in the folder whose own name says nothing."""
    return is_test(posixpath.join(folder, "x"))


def _graph_of_imports(tree: Tree, projects: set[str], is_test: Callable[[str], bool]) -> Graph:
    """For each project, the others whose modules it imports."""
    files = list(files_by_package(tree, projects, (".py",)))
    providers: dict[str, set[str]] = defaultdict(set)  # the projects that have each top module
    for project, path in files:
        if not is_test(path) and (module := _top_module(tree, project, path)):
            providers[module].add(project)
    uses: Graph = {project: set() for project in projects}
    for project, path in files:
        for module in _imported(text_in(tree, path)):
            if module in providers and project not in providers[module]:
                uses[project] |= providers[module]
    return uses


def _requirements(tree: Tree, project: str) -> Iterator[str]:
    """Every word of a project's manifests that could be the name of a requirement."""
    manifests = "\n".join(text_in(tree, posixpath.join(project, marker)) for marker in MARKERS)
    return map(_normalised, _REQUIRED.findall(manifests))


def _top_module(tree: Tree, project: str, path: str) -> str | None:
    """The dotted name of the outermost package around a file, which may lie in a shared namespace.

    For `src/acme/shop/cart.py` it is `acme.shop`, if `shop` has an `__init__.py` and `acme` has none.
    """
    folder = project
    names = path.removeprefix(project).lstrip("/").removesuffix(".py").split("/")
    if names[0] == "src" and len(names) > 1 and posixpath.join(project, "src/__init__.py") not in tree:
        folder, names = posixpath.join(project, "src"), names[1:]
    if names[0] == "__init__":
        return posixpath.basename(project)
    if names[0] in _NEVER_IMPORTED or names[0] in sys.stdlib_module_names:
        return None
    for end in range(1, len(names)):
        if posixpath.join(folder, *names[:end], "__init__.py") in tree:
            return ".".join(names[:end])
    return ".".join(names)


def _imported(source: str) -> Iterator[str]:
    """Each name that a file imports, and the packages above it. Reading it as text keeps this quick."""
    for package, listed in _IMPORT.findall(source):
        without_comments = re.sub("#.*", "", listed)
        for name in _NAME_IN_IMPORT_LIST.findall(without_comments):
            parts = f"{package}.{name}".lstrip(".").split(".")
            for end in range(1, len(parts) + 1):
                yield ".".join(parts[:end])


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
