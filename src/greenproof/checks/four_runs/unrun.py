"""Changed code that none of the suites that ran can speak for."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from greenproof.ecosystems import LANGUAGES
from greenproof.edits.view import ChangeView
from greenproof.execution.project import ProjectRuns
from greenproof.model.change import ancestors, inside
from greenproof.model.record import Role, Side

# By what runs the tests: Maven and Gradle take all of the JVM's languages.
_ENDINGS = {
    "java": ".kt .scala .groovy",
    "javascript": ".vue .svelte",
    "C": ".c .h .cc .cpp .cxx .hpp",
    "Clojure": ".clj .cljs .cljc",
    "Dart": ".dart",
    "Elixir": ".ex .exs",
    "Erlang": ".erl",
    "Haskell": ".hs",
    "Julia": ".jl",
    "Lua": ".lua",
    ".NET": ".cs .fs .vb",
    "OCaml": ".ml",
    "Perl": ".pl .pm .t",
    "PHP": ".php",
    "PowerShell": ".ps1 .psm1",
    "R": ".R .r",
    "Ruby": ".rb",
    "shell": ".sh .bash .zsh .bats",
    "SQL": ".sql",
    "Swift": ".swift .m",
    "Zig": ".zig",
}
_LANGUAGES = LANGUAGES | {ending: name for name, endings in _ENDINGS.items() for ending in endings.split()}
# Such files stand alone, so a test is theirs only if it names them.
_SCRIPTS = ("shell", "PowerShell", "SQL")
_MANIFESTS = {
    "go": ("go.mod",),
    "java": ("pom.xml", "build.gradle", "build.gradle.kts", "build.sbt"),
    "javascript": ("package.json",),
    "python": ("pyproject.toml", "setup.py"),
    "rust": ("Cargo.toml",),
    "Dart": ("pubspec.yaml",),
    "Elixir": ("mix.exs",),
    "PHP": ("composer.json",),
    "Ruby": ("Gemfile",),
    "Swift": ("Package.swift",),
}
_TEST_NAME = re.compile(
    r"(^|/)test[_-][^/]*$|([._-]([Tt]ests?|spec|unittest|SUITE)|[a-z](Tests?|Spec)|/runtests)\.\w+$|\.(bats|t)$"
)
_TEST_FOLDER = re.compile(r"(^|/)([Tt]ests?|spec)/[^/]+$|\.Tests?/")
_SAMPLES = re.compile(r"(^|/)(fixtures?|testdata|__snapshots__|node_modules|vendor|third_party)/")


class Unrun(NamedTuple):
    paths: list[str]
    tests: list[str]  # its own, which did not run; there may be none


def unrun_code(view: ChangeView, projects: Sequence[ProjectRuns]) -> Iterator[Unrun]:
    if view.policy.config.suite.command:
        return
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in dict.fromkeys(view.change.edited_paths):
        language = _language(path)
        if language and _is_code(view, path) and not _is_run(path, projects):
            groups[language, path if language in _SCRIPTS else _home(view, path)].append(path)
    for (language, place), paths in groups.items():
        tests = [
            path
            for path in view.change.head
            if _language(path) == language and _is_test(view, path) and not _is_run(path, projects)
        ]
        if language in _SCRIPTS:
            name = posixpath.basename(place)
            tests = [test for test in tests if test == place or name in view.text(Side.HEAD, test)]
        else:
            tests = [test for test in tests if _home(view, test) == place]
        if tests or language != "python":  # any Python suite that ran may have imported it
            yield Unrun(paths, sorted(tests))


def _language(path: str) -> str | None:
    return _LANGUAGES.get(posixpath.splitext(path)[1])


def _is_run(path: str, projects: Sequence[ProjectRuns]) -> bool:
    return any(_language(path) == one.setting.language and inside(path, one.root) for one in projects)


def _is_code(view: ChangeView, path: str) -> bool:
    role = view.roles.of(path)
    return role in (Role.SOURCE, Role.TEST, Role.HARNESS) or _is_test(view, path)


def _is_test(view: ChangeView, path: str) -> bool:
    if _SAMPLES.search(path) or view.roles.of(path) is Role.CI:
        return False
    if path.endswith(".rs"):
        return "#[test]" in view.text(Side.HEAD, path)
    if posixpath.splitext(path)[1] in LANGUAGES:
        return view.roles.of(path) is Role.TEST
    return bool(_TEST_NAME.search(path) or (_TEST_FOLDER.search(path) and _language(path) not in _SCRIPTS))


def _home(view: ChangeView, path: str) -> str:
    """The nearest folder with a manifest of the file's language; without one, the root."""
    manifests = _MANIFESTS.get(_language(path) or "", ())
    for folder in ancestors(path):
        if any(posixpath.join(folder, name) in view.change.head for name in manifests):
            return folder
    return ""
