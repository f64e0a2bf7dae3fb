"""Says what each file is for. Only the base revision's settings have a say."""

import posixpath
import re
from contextlib import suppress
from fnmatch import fnmatch
from functools import cache

from greenproof.ecosystems import language_of
from greenproof.ecosystems.path_sets import PathSet
from greenproof.ecosystems.python.pytest.settings import (
    OWN_FILES,
    SETTINGS_FILES,
    SHARED_FILES,
    pytest_settings,
)
from greenproof.ecosystems.settings import holds_settings
from greenproof.ecosystems.tables import Settings
from greenproof.model.baseline import BASELINE_FILE
from greenproof.model.change import Change, ancestors, inside
from greenproof.model.errors import Unreadable
from greenproof.model.policy import POLICY_FILE, Policy
from greenproof.model.record import Role
from greenproof.syntax.patterns import pattern


def _files(*names: str) -> str:
    return f"(?:{'|'.join(map(re.escape, names))})$"


_POLICY = PathSet(_files(POLICY_FILE, BASELINE_FILE, "CODEOWNERS"), r"\.greenproof/")
_CI = PathSet(
    r"^(\.github/(workflows|actions)|\.gitlab/ci|\.circleci|\.buildkite|\.ci)/",
    r"^ci/.*\.(sh|yml)$|(azure-pipelines[^/]*\.yml|run[-_]?tests\.[^/]*|scripts/test)$",
    r"(ci|tests?|check)([-_]\w+)?\.(ba)?sh$",
    _files(
        "Taskfile.yml",
        "buildspec.yml",
        ".gitlab-ci.yml",
        "Jenkinsfile",
        ".travis.yml",
        "bitbucket-pipelines.yml",
        "noxfile.py",
        "tox.toml",
    ),
    _files("Makefile", "justfile"),
)
_SCRIPTS = PathSet(r"[^/]*\.((ba|z)?sh|bat|cmd|ps1|mk)$|[^/.]+$|(Docker|Container)file\.[^/]*$")
_BARE = PathSet(r"(?!(Docker|Container)file)[^/.]+$")
_STARTS_A_RUNNER = pattern(
    r"(?m)^(?![^\n]{0,200}\b(install|echo)\b)[^#\n]{0,200}?(?<![\w./-])"
    r"(pytest|jest|vitest|mocha|(go|cargo|npm|yarn|pnpm)( run)? test|(mvn"
    r"|\./gradlew) [^\n]{0,80}?test)(?![\w.-])"
)
# Loaded without any test asking for them.
AUTOMATIC = PathSet(_files("conftest.py", "sitecustomize.py", "usercustomize.py", *OWN_FILES))
SET_UP_FILES = PathSet(
    r"((jest|vitest|mocha|tests?|global)[.-]?setup|setup[.-]?(tests?|jest|vitest))\.\w+$(?<!py)",
    r"(setupTests|globalSetup)\.\w+$",
)
_HARNESS = PathSet(r"\.coveragerc$|^pytest(/[^/]*)?\.py$|^_pytest/|^[^/]*\.dist-info/|__mocks__/")
SNAPSHOTS = PathSet(r"(__snapshots__|testdata)/|[^/]*\.(snap|ambr|golden|approved\.\w+)$")
_TEST_FOLDERS = PathSet(r"([Tt]ests|test|__tests__|\w*_tests|unittests)/|^(testing|e2e)/")
_OTHER_TESTS = PathSet(
    r"[^/]*(([._-](test|spec)|\.cy)\.[cm]?[jt]sx?|_test\.go|_spec\.rb|\.feature|_tests?\.rs)$",
    r"spec/(.*/)?[^/]*Spec\.[cm]?[jt]sx?$",
    r"test\.[cm]?js$|tests(/[^/]*)?\.rs$|([^/]*[a-z](Tests?|TestCase|IT)|(?<=/)Test[A-Z]\w*)\.java$",
)
_OVERLOOKED = PathSet(
    r"([._]|(testdata|vendor)/).*\.go$|(\.[^/]|(build|dist|venv)/).*\.py$|node_modules/",
    r"src/test/(?!java/).*\.java$|[^/]*IT\.java$|tests/[^/]+/(?!main\.rs$).*\.rs$",
)
_NOT_FOR_TESTS = PathSet(r"(README[^/]*|requirements[^/]*\.txt|\.gitignore|\.gitkeep|LICENSE[^/]*)$")
_DECLARES_TESTS = pattern(r"(?m)^\s*(it|test|describe)(\.\w+)*\(|@Test\b|#\[test\]")
_TEST_NAMES = ("test_*.py", "*_test.py", "tests.py")
_TEST_FUNCTION = pattern(r"^\s*(?:async )?def test", re.MULTILINE)
_FUNCTION = pattern(r"^\s*(?:async )?def [^_]", re.MULTILINE)
_TEST_BASE = pattern(r"^class \w+\([^)]*TestCase\b", re.MULTILINE)
_PLUGINS = pattern(r"^pytest_plugins\b[^=]*=\s*(\[[^\]]*|\([^)]*|.*)", re.MULTILINE)


class Roles:
    def __init__(self, change: Change, policy: Policy) -> None:
        self._change = change
        paths = policy.config.paths
        self._stated = {
            Role.TEST: policy.globs(paths.tests + paths.acceptance),
            Role.HARNESS: policy.globs(paths.harness),
        }
        self._sealed = policy.sealed_suite
        self._source = policy.globs(paths.source)
        self._options = (*policy.config.suite.args, *(policy.config.suite.command or "").split())
        self._command = (policy.config.suite.command or "").split()
        self.of = cache(self._role)
        self.settings = cache(self._settings)
        self._plugins = cache(self._plugin_files)

    def looks_like_test(self, path: str) -> bool:
        """By its name alone, which is quick enough to ask of a whole tree."""
        name, folder = posixpath.basename(path), posixpath.dirname(path)
        if not name.endswith(".py"):
            return False
        stated = (pattern for pattern in self.settings(folder).get("python_files", ()) if pattern != "*.py")
        return any(fnmatch(name, pattern) for pattern in (*_TEST_NAMES, *stated))

    def named_as_test(self, path: str) -> bool:
        """Whether its name alone makes the runner of any language take it."""
        return path in _OTHER_TESTS or self.looks_like_test(path)

    def in_runners_sight(self, path: str) -> bool:
        """Whether a test file stands where its runner looks by default."""
        roots = self.settings(posixpath.dirname(path)).get("testpaths", ()) if path.endswith(".py") else ()
        with suppress(Unreadable):  # the setting may move with the tests
            roots += pytest_settings(self._change.head, "")[1].get("testpaths", ()) if roots else ()
        listed = not roots or any(
            "*" in root or f"/{posixpath.normpath(root)}/" in f"/./{path}/" for root in roots
        )
        return listed and path not in _OVERLOOKED

    def in_test_folder(self, path: str) -> bool:
        return path in _TEST_FOLDERS and "src/main/" not in path

    def runs_doctests(self, path: str) -> bool:
        return "--doctest-modules" in self.options(path)

    def options(self, path: str) -> tuple[str, ...]:
        return (*self.settings(posixpath.dirname(path)).get("addopts", ()), *self._options)

    def _role(self, path: str) -> Role:
        if path in _POLICY or path == self._sealed:
            return Role.POLICY
        if path in self._source:
            return Role.SOURCE
        if path in AUTOMATIC or path in _HARNESS or path in self._stated[Role.HARNESS]:
            return Role.HARNESS
        if path in _CI or self.in_command(path) or self._runs_the_suite(path):
            return Role.CI
        among_tests = self.in_test_folder(path) or path in self._stated[Role.TEST]
        if path.endswith(".py"):
            return self._python_role(path, among_tests)
        if (
            path in _OTHER_TESTS and "src/main/" not in path and path not in SNAPSHOTS
        ) or self._is_doctest_file(path):
            return Role.TEST
        if language_of(path) and path not in SNAPSHOTS and (among_tests or path in SET_UP_FILES):
            return Role.TEST if _DECLARES_TESTS.search(self._text(path)) else Role.HARNESS
        if path in SNAPSHOTS or (among_tests and path not in _NOT_FOR_TESTS and not holds_settings(path)):
            return Role.SNAPSHOT
        return Role.SOURCE

    def _runs_the_suite(self, path: str) -> bool:
        """Whether it is a script of any name that, at base, starts a test runner."""
        if path not in _SCRIPTS or path not in self._change.base or self.in_test_folder(path):
            return False
        text = self._text(path)
        return (text.startswith("#!") or path not in _BARE) and bool(_STARTS_A_RUNNER.search(text))

    def _python_role(self, path: str, among_tests: bool) -> Role:
        if path in SNAPSHOTS:
            return Role.SNAPSHOT
        if among_tests:
            return Role.TEST if self.looks_like_test(path) else Role.HARNESS
        # Among source, a name can mislead either way: `ab_test.py` may be code, and `checks.py` tests.
        text = self._text(path)
        tests = len(_TEST_FUNCTION.findall(text))
        if self.looks_like_test(path) and (tests or "TestCase" in text or "pytest" in text):
            return Role.TEST
        if "assert" in text and 2 * tests > len(_FUNCTION.findall(text)):
            return Role.TEST
        in_package = posixpath.join(posixpath.dirname(path), "__init__.py") in self._change.base
        if not in_package and "TestCase" in text and _TEST_BASE.search(text):
            return Role.HARNESS  # a package may offer such a class to its users
        plugins = self._plugins(posixpath.dirname(path))
        return Role.HARNESS if any(f"/{path}".endswith(plugin) for plugin in plugins) else Role.SOURCE

    def _text(self, path: str) -> str:
        blob = self._change.base.get(path) or self._change.head.get(path)
        try:
            return blob.text() if blob else ""
        except Unreadable:
            return ""

    def in_command(self, path: str) -> bool:
        """Whether it is a script, or a script's settings, that the policy's command names."""
        module = path.removesuffix(".py").replace("/", ".")
        named = any(
            module == word or f"/{path}".endswith("/" + word.removeprefix("./")) for word in self._command
        )
        return named and not path.endswith((".xml", ".txt", *SHARED_FILES)) and not self.looks_like_test(path)

    def _is_doctest_file(self, path: str) -> bool:
        options = " ".join(self.options(path))
        patterns = re.findall(r"--doctest-glob[= ](\S+)", options) or ["test*.txt"]
        name = posixpath.basename(path)
        return any(fnmatch(name, pattern.strip("'\"")) for pattern in patterns) and ">>>" in self._text(path)

    def _plugin_files(self, folder: str) -> tuple[str, ...]:
        """The endings of files that `-p` or `pytest_plugins` loads."""
        names = re.findall(r"(?:^| )-p ?([\w.]+)", " ".join(self.options(f"{folder}/x".lstrip("/"))))
        for place in (folder, *ancestors(folder)):
            for conftest in (posixpath.join(place, name) for name in ("conftest.py", "tests/conftest.py")):
                if conftest in self._change.base:
                    names += re.findall(r"[\w.]+", " ".join(_PLUGINS.findall(self._text(conftest))))
        return tuple(f"/{name.replace('.', '/')}.py" for name in names)

    def _settings(self, folder: str) -> Settings:
        """pytest's settings at base, for the files in `folder`."""
        if any(posixpath.join(folder, name) in self._change.base for name in SETTINGS_FILES):
            try:
                path, settings = pytest_settings(self._change.base, folder)
            except Unreadable:  # pytest will say so itself
                return {}
            if path and inside(path, folder):
                return settings
        return self.settings(posixpath.dirname(folder)) if folder else {}
