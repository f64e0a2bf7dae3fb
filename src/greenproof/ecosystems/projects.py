"""What an ecosystem says about its projects. A project is a folder in which a suite runs.

A repository may hold several, such as `api/` with a `go.mod` and `web/` with a `package.json`. Such a file is
a manifest, and the folder is the project's root. A `Tree` maps each path to its content, at base (before the
change) or at head (after it). The policy is the user's `greenproof.toml`.
"""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, NamedTuple

from greenproof.ecosystems.packages import Graph
from greenproof.ecosystems.runner import Runner
from greenproof.ecosystems.workspace import Runtime, Setting
from greenproof.model.change import Change, Tree


class Project(NamedTuple):
    root: str
    language: str | None  # None for the policy's own command, which may run tests in any language


@dataclass(frozen=True)
class ChangeFacts:
    """What an ecosystem may know of a change when it looks for projects."""

    change: Change
    stated_roots: Sequence[str]  # the policy's `suite.roots`, from the top of the repository
    in_test_folder: Callable[[str], bool]
    looks_like_test: Callable[[str], bool]  # by its name, to a test tool that needs no manifest
    holds_tests_at_head: Callable[[str], bool]
    test_settings: Callable[[str], Mapping[str, object]]  # those in force in a folder


@dataclass(frozen=True)
class RunnerRequest:
    """What an ecosystem is given to open a project's runner."""

    setting: Setting  # with nothing of the ecosystem's own in it yet
    folder: Path  # a scratch folder for this project
    interpreter: str | None  # the one that the user named on the command line
    nested_roots: Sequence[str]  # the projects inside this one that get runs of their own


class OpenedRunner(NamedTuple):
    runner: Runner
    setting: Setting
    depends_on: frozenset[str] = frozenset()  # changed paths that affect how even a run of base is read


class Projects(ABC):
    """One ecosystem's projects in the repository of one change."""

    manifests: ClassVar[frozenset[str]]  # names of files whose change affects the project that they are in
    # Languages that may be compiled into this one's modules, so that its tests run them too.
    extension_languages: ClassVar[frozenset[str]] = frozenset()

    def __init__(self, facts: ChangeFacts) -> None:
        self.facts = facts
        self.change = facts.change

    @abstractmethod
    def root_of(self, tree: Tree, path: str) -> str | None:
        """The folder in which the tests that cover a path run."""

    @abstractmethod
    def has_tests(self, root: str) -> bool:
        """Whether a project has tests at head."""

    @abstractmethod
    def graph(self, tree: Tree) -> Graph:
        """What each package of the repository is built from."""

    @abstractmethod
    def open(self, request: RunnerRequest) -> OpenedRunner: ...

    def members(self, tree: Tree) -> dict[str, str]:
        """The folder of each package that a workspace takes in, with the file that lists it."""
        return {}

    def package_of(self, tree: Tree, path: str) -> str | None:
        """The nearest folder above a path that has a manifest, which may be a part of a larger project."""
        return self.root_of(tree, path)

    def runtime(self, request: RunnerRequest) -> Runtime | None:
        """What any command needs in order to run this ecosystem's code from the scratch copy."""
        return None

    def roots_at_base(self) -> set[str]:
        """For an ecosystem that needs no manifest: the projects that it had before the change."""
        return set()

    def roots_over(self, folder: str) -> set[str]:
        """The projects that test a folder. Base counts too, so a new manifest cannot steer the run away."""
        any_file = posixpath.join(folder, "x")  # `root_of` takes a file's path; it need not exist
        roots = {self.root_of(tree, any_file) for tree in (self.change.base, self.change.head)}
        return {root for root in roots if root is not None and self.has_tests(root)}

    def roots_for(self, paths: Sequence[str], *, alone: bool) -> dict[str, list[str]]:
        """The projects that some paths belong to, each with its paths.

        `alone` says that the change affects no project of another ecosystem.
        """
        by_folder: dict[str, list[str]] = {}
        for path in paths:
            by_folder.setdefault(posixpath.dirname(path), []).append(path)
        found: dict[str, list[str]] = {}
        for folder, paths_in_folder in by_folder.items():
            for root in self.roots_over(folder):
                found.setdefault(root, []).extend(paths_in_folder)
        return found
