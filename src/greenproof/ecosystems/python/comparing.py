"""What is needed to compare a Python project's test runs before and after a change.

Both versions run in one environment, and nothing is built for them. So it matters whether the change edits
requirements or compiled extensions, and whether an installed copy could be imported in place of the code.
"""

import posixpath
import re
from collections.abc import Collection, Iterable, Set

from greenproof.ecosystems.comparing import Comparing, TestFileReach
from greenproof.ecosystems.python import module_path
from greenproof.ecosystems.python.runtime import interpreter_of
from greenproof.ecosystems.runner import Origin
from greenproof.ecosystems.tables import dig, flatten, load
from greenproof.ecosystems.workspace import Setting
from greenproof.model.change import Blob, Tree, ancestors, lines_of
from greenproof.model.policy import Globs

_REQUIREMENT_LISTS = Globs(
    [
        "requirements*.txt",
        "requirements/*.txt",
        "!docs/**",
        "Pipfile.lock",
        "poetry.lock",
        "uv.lock",
        "pdm.lock",
    ]
)
_DEPENDENCY_TABLES = (
    ("project", "dependencies"),
    ("project", "optional-dependencies"),
    ("dependency-groups",),
    ("tool", "poetry", "dependencies"),
    ("options", "install_requires"),
)


class _Python(Comparing):
    runner_name = "pytest"
    test_file_reach = TestFileReach.IMPORTERS
    loads_tests_apart = True
    project_files = ("pyproject.toml", "setup.py")
    native_sources = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".f90", ".cu")
    native_products = (".so", ".pyd", ".dylib", ".dll")

    def requirements(self, path: str, blob: Blob | None) -> Set[object]:
        """What a file asks to have installed, in a form that is only good for comparing two versions."""
        name = posixpath.basename(path)
        if path in _REQUIREMENT_LISTS:
            return {line.partition(b"#")[0].strip() for line in lines_of(blob)} - {b""}
        if name in ("pyproject.toml", "setup.cfg"):
            found: set[object] = set()
            for keys in _DEPENDENCY_TABLES:
                for key, words in flatten(dig(load(name, blob), keys)).items():
                    found.update((key, word) for word in words)
            return found
        if name == "setup.py" and blob:
            lists = re.findall(r"install_requires\s*=\s*\[([^\]]*)", blob.text())
            return set(" ".join(lists).split())
        return frozenset()

    def may_be_built_beforehand(self, path: str) -> bool:
        return not path.endswith((".py", ".pyi"))

    def own_module_names(self, paths: Iterable[str]) -> set[str]:
        """Each word by which an error could name these files: `shop/pay.py` gives `shop` and `pay`."""
        modules = [path.removesuffix(".py") for path in paths if path.endswith(".py")]
        return {part for module in modules for part in module.split("/")}

    def import_names(self, tree: Tree, paths: Collection[str]) -> set[str]:
        """Only a module in a package counts: `src/shop/pay.py` gives `shop.pay`."""
        names = set()
        for path in paths:
            import_folder = next(folder for folder in ancestors(path) if not _is_package(tree, folder))
            relative_path = path.removeprefix(import_folder).lstrip("/")
            if "/" in relative_path:
                names.add(module_path(relative_path).replace("/", "."))
        return names

    def advice_on(self, message: str, setting: Setting) -> str:
        if "No module named" not in message:
            return ""
        interpreter = interpreter_of(setting)
        python = interpreter.executable if interpreter else "python"
        return f"Install what the tests need for {python}, or pass another --python."

    def is_function(self, origin: Origin) -> bool:
        """Whether the test that is written at `origin` is a function, and not a doctest."""
        _, name = origin
        return name[-1] != "doctest"


def _is_package(tree: Tree, folder: str) -> bool:
    return bool(folder) and posixpath.join(folder, "__init__.py") in tree


COMPARING = _Python()
