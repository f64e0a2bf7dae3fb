"""A Python project is the nearest folder above some tests that has a file such as pyproject.toml.

It needs no such file: without one, the project is the folder in which greenproof was started.

A project's folder is its root. "Base" is the repository before the change, and "head" is the repository
after it.
"""

import posixpath
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from greenproof.ecosystems.packages import Graph, folders_with, reached
from greenproof.ecosystems.projects import OpenedRunner, Projects, RunnerRequest
from greenproof.ecosystems.python import interpreter, packages
from greenproof.ecosystems.python.pytest.runner import Pytest
from greenproof.ecosystems.python.removed import removed_modules
from greenproof.ecosystems.python.runtime import PythonRuntime
from greenproof.model.change import Tree, ancestors, inside
from greenproof.system.sandbox import environment, visibility
from greenproof.system.sandbox.confinement import Confinement


class PythonProjects(Projects):
    manifests = frozenset(packages.MARKERS)
    extension_languages = frozenset({"rust"})

    def root_of(self, tree: Tree, path: str) -> str:
        folders = [folder for folder in ancestors(path) if not self._is_test_folder(folder)]
        for folder in folders:
            if any(posixpath.join(folder, name) in tree for name in packages.MARKERS):
                return folder
        here = self._starting_folder
        if here in folders and posixpath.join(here, "__init__.py") not in tree:
            return here
        return ""

    def _is_test_folder(self, folder: str) -> bool:
        """`in_test_folder` judges files, so it is asked about one whose own name says nothing."""
        return self.facts.in_test_folder(f"{folder}/x")

    def has_tests(self, root: str) -> bool:
        return root in self._suites_at_head

    def graph(self, tree: Tree) -> Graph:
        facts = self.facts
        return packages.graph(tree, lambda path: facts.in_test_folder(path) or facts.looks_like_test(path))

    def roots_at_base(self) -> set[str]:
        return self._suites_at_base

    def roots_for(self, paths: Sequence[str], *, alone: bool) -> dict[str, list[str]]:
        """The projects whose tests must run for these changed paths, each with the paths that concern it.

        Any suite may import any module, so each of the paths counts for each project. `alone` says that the
        change affects no project of another ecosystem.
        """
        if alone:
            roots = self._likely_roots(paths)
        elif any(map(_is_python, paths)):
            suites = self._suites_at_base | self._suites_at_head
            roots = {
                root for root in self._likely_roots(paths) if any(inside(suite, root) for suite in suites)
            }
        else:
            roots = self._suites_at_base & _folders_above(paths)
        return {root: list(paths) for root in sorted(roots)}

    def _likely_roots(self, paths: Sequence[str]) -> set[str]:
        if self.facts.stated_roots:
            return set(self.facts.stated_roots)
        head = self.change.head
        # Both sides count, so that a new marker file cannot steer the run away from the old suite.
        suites = self._suites_at_base | self._suites_at_head
        suites = {root for root in suites if any(inside(path, root) for path in head)}
        chosen = suites & _folders_above(paths)
        # Code outside every suite's folder may be imported by any of them.
        has_loose_code = any(_is_python(path) and suites.isdisjoint(ancestors(path)) for path in paths)
        if has_loose_code or not chosen:
            here = self._starting_folder
            nearby = {root for root in suites if inside(root, here) or inside(here, root)}
            chosen |= nearby or suites
        if chosen or not any(map(_is_python, head)):
            return chosen
        # No test files, but there may be doctests.
        return {self.root_of(head, path) for path in paths if _is_python(path)} or {""}

    @property
    def _starting_folder(self) -> str:
        return self.change.checkout.folder if self.change.checkout else ""

    @cached_property
    def _suites_at_base(self) -> set[str]:
        return self._suites(self.change.base)

    @cached_property
    def _suites_at_head(self) -> set[str]:
        return self._suites(self.change.head)

    def _suites(self, tree: Tree) -> set[str]:
        """The roots of the projects that have test files."""
        tests = [path for path in tree if _is_python(path) and self.facts.looks_like_test(path)]
        one_for_each_folder = {posixpath.dirname(path): path for path in tests}
        return {self.root_of(tree, path) for path in one_for_each_folder.values()}

    def open(self, request: RunnerRequest) -> OpenedRunner:
        setting = replace(request.setting, runtime=self.runtime(request))
        options = [*self._discovery_options(setting.project), *setting.config.suite.args]
        return OpenedRunner(Pytest(request.nested_roots, options), setting)

    def runtime(self, request: RunnerRequest) -> PythonRuntime:
        root = request.setting.project
        return PythonRuntime(
            self._interpreter(request), removed_modules(self.change, root), self._changed_siblings(root)
        )

    def _interpreter(self, request: RunnerRequest) -> interpreter.Interpreter | None:
        setting = request.setting
        python = interpreter.find_python(request.interpreter, self.change, setting.project)
        if python is None:
            return None
        # A version manager picks its interpreter by the folder in which it is asked.
        cwd = request.folder
        if setting.original and (setting.original / setting.project).is_dir():
            cwd = setting.original / setting.project
        confinement = Confinement(
            request.folder / "probe", visibility.everything(setting.secrets), setting.config.limits
        )
        variables = environment(setting.config.sandbox)
        return interpreter.inspect(python, cwd, setting.original, setting.sandbox, variables, confinement)

    def _changed_siblings(self, root: str) -> tuple[str, ...]:
        """The import folders of the changed packages that a project uses, which may also be installed."""
        head = self.change.head
        others = folders_with(head, *packages.MARKERS) - {root}
        changed = others & _folders_above(self.change.edited_paths)
        installable = {project for project in changed if packages.distribution_name(head, project)}
        if not installable:
            return ()
        used = reached(self.graph(head), root)
        return tuple(packages.import_root(head, project) for project in used if project in installable)

    def _discovery_options(self, root: str) -> list[str]:
        """A suite that is named only in unittest's way, as `tests.py` is, would look empty to pytest."""
        names = {posixpath.basename(p) for p in self.change.base if _is_python(p) and inside(p, root)}
        has_usual_names = any(name.startswith("test_") or name.endswith("_test.py") for name in names)
        if "tests.py" not in names or has_usual_names or "python_files" in self.facts.test_settings(root):
            return []
        return ["-o", "python_files=test*.py"]


def _is_python(path: str) -> bool:
    return path.endswith(".py")


def _folders_above(paths: Sequence[str]) -> set[str]:
    return {folder for path in paths for folder in ancestors(path)}


PROJECTS = PythonProjects
