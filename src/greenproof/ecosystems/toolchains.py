"""Finds and opens the projects of a language in which a manifest, such as `go.mod`, marks each project.

A project is a folder in which a suite runs, and a `Toolchain` is the tool that runs it. A language may have
several, as Java has Maven and Gradle, so each question here is put to all of them. A `Tree` maps each path to
its content, at base (before the change) or at head (after it).
"""

import posixpath
import shutil
from dataclasses import replace
from typing import ClassVar

from greenproof.ecosystems import language_of
from greenproof.ecosystems.packages import Graph
from greenproof.ecosystems.projects import ChangeFacts, OpenedRunner, Projects, RunnerRequest
from greenproof.ecosystems.toolchain import Toolchain
from greenproof.model.change import Tree, ancestors, inside


class ToolchainProjects(Projects):
    language: ClassVar[str]
    toolchains: ClassVar[tuple[type[Toolchain], ...]]  # the first that knows a folder has it

    def __init_subclass__(cls) -> None:
        cls.manifests = frozenset(name for toolchain in cls.toolchains for name in toolchain.manifests)

    def __init__(self, facts: ChangeFacts) -> None:
        super().__init__(facts)
        self._has_tests: dict[str, bool] = {}

    def root_of(self, tree: Tree, path: str) -> str | None:
        for toolchain in self.toolchains:
            root = toolchain.root_of(tree, path)
            if root is not None:
                return root
        return None

    def package_of(self, tree: Tree, path: str) -> str | None:
        for folder in ancestors(path):
            if any(posixpath.join(folder, toolchain.manifests[0]) in tree for toolchain in self.toolchains):
                return folder
        return None

    def has_tests(self, root: str) -> bool:
        if root not in self._has_tests:
            project_files = [path for path in self.change.head if inside(path, root)]
            self._has_tests[root] = any(map(self._holds_tests, project_files))
        return self._has_tests[root]

    def _holds_tests(self, path: str) -> bool:
        if language_of(path) == self.language and self.facts.holds_tests_at_head(path):
            return True
        return any(toolchain.runs_unread_tests(self.change.head, path) for toolchain in self.toolchains)

    def graph(self, tree: Tree) -> Graph:
        uses: Graph = {}
        for toolchain in self.toolchains:
            uses |= toolchain.graph(tree)
        return uses

    def members(self, tree: Tree) -> dict[str, str]:
        listed: dict[str, str] = {}
        for toolchain in self.toolchains:
            listed |= toolchain.members(tree)
        return listed

    @classmethod
    def toolchain_at(cls, root: str, *trees: Tree) -> type[Toolchain]:
        """The one that has a project at `root`, in the first of the trees in which any has."""
        any_file = posixpath.join(root, "x")  # `root_of` takes a file's path; it need not exist
        for tree in trees:
            for toolchain in cls.toolchains:
                if toolchain.root_of(tree, any_file) == root:
                    return toolchain
        return cls.toolchains[0]

    def open(self, request: RunnerRequest) -> OpenedRunner:
        setting = request.setting
        toolchain = self.toolchain_at(setting.project, self.change.head, self.change.base)
        runner = toolchain(self.change, self._arguments(request))
        if shutil.which(runner.program):
            setting = replace(setting, needs=(*setting.needs, *runner.needs()))
        if setting.original:
            setting = replace(setting, installed=tuple(runner.installed(setting.original, self.change.head)))
        return OpenedRunner(runner, setting, frozenset(self.change.edited_paths))

    def _arguments(self, request: RunnerRequest) -> tuple[str, ...]:
        """The policy has one `suite.args`. Where there are Python tests, it is meant for pytest."""
        arguments = tuple(request.setting.config.suite.args)
        if arguments and self._has_python_tests():
            return ()
        return arguments

    def _has_python_tests(self) -> bool:
        return any(map(self.facts.looks_like_test, self.change.base))
