"""Says what each file is for. Only the base revision's settings have a say."""

import posixpath
import re
from fnmatch import fnmatch
from functools import cache

from greenproof.baseline import BASELINE_FILE
from greenproof.change import Change, ancestors, inside
from greenproof.config import POLICY_FILE, Globs, Policy
from greenproof.errors import Unreadable
from greenproof.record import Role
from greenproof.runners.pytest.settings import (
    OWN_FILES,
    SETTINGS_FILES,
    SHARED_FILES,
    Settings,
    pytest_settings,
)

_POLICY = Globs([POLICY_FILE, BASELINE_FILE, ".greenproof/", "CODEOWNERS"])
_CI = Globs(
    [
        *("/.github/workflows/", "/.github/actions/", ".gitlab-ci.yml", "/.gitlab/ci/", "/.circleci/"),
        *("/.buildkite/", "/.ci/", "/ci/**/*.sh", "/ci/**/*.yml", "Jenkinsfile", ".travis.yml"),
        *(
            "azure-pipelines*.yml",
            "bitbucket-pipelines.yml",
            "noxfile.py",
            "tox.toml",
            "Makefile",
            "justfile",
        ),
        *("runtests.*", "run_tests.*", "run-tests.*", "test.sh", "**/scripts/test"),
    ]
)
# Loaded without any test asking for them.
AUTOMATIC = Globs(["conftest.py", "sitecustomize.py", "usercustomize.py", *OWN_FILES])
_HARNESS = Globs([".coveragerc", "/pytest.py", "/pytest/*.py", "/_pytest/", "/*.dist-info/"])
_SNAPSHOTS = Globs(["__snapshots__/", "*.snap", "*.ambr", "*.golden", "*.approved.*", "testdata/"])
_TEST_FOLDERS = Globs(
    ["tests/", "Tests/", "test/", "__tests__/", "/testing/", "/e2e/", "*_tests/", "unittests/"]
)
_OTHER_TESTS = Globs(["*_test.go", "*.test.[jt]s*", "*.spec.[jt]s*", "*Test.java", "*_spec.rb", "*.feature"])
_NOT_FOR_TESTS = Globs(["README*", "requirements*.txt", ".gitignore", ".gitkeep", "LICENSE*"])
_TEST_NAMES = ("test_*.py", "*_test.py", "tests.py")
_TEST_FUNCTION = re.compile(r"^\s*(?:async )?def test", re.MULTILINE)
_FUNCTION = re.compile(r"^\s*(?:async )?def [^_]", re.MULTILINE)
_PLUGINS = re.compile(r"^pytest_plugins\b[^=]*=\s*(\[[^\]]*|\([^)]*|.*)", re.MULTILINE)


class Roles:
    def __init__(self, change: Change, policy: Policy) -> None:
        self._change = change
        paths = policy.config.paths
        self._stated = {
            Role.TEST: policy.globs(paths.tests + paths.acceptance),
            Role.HARNESS: policy.globs(paths.harness),
        }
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

    def in_test_folder(self, path: str) -> bool:
        return path in _TEST_FOLDERS

    def runs_doctests(self, path: str) -> bool:
        return "--doctest-modules" in self.options(path)

    def options(self, path: str) -> tuple[str, ...]:
        return (*self.settings(posixpath.dirname(path)).get("addopts", ()), *self._options)

    def _role(self, path: str) -> Role:
        if path in _POLICY:
            return Role.POLICY
        if path in self._source:
            return Role.SOURCE
        if path in AUTOMATIC or path in _HARNESS or path in self._stated[Role.HARNESS]:
            return Role.HARNESS
        if path in _CI or self.in_command(path):
            return Role.CI
        among_tests = path in _TEST_FOLDERS or path in self._stated[Role.TEST]
        if path.endswith(".py"):
            return self._python_role(path, among_tests)
        if path in _OTHER_TESTS or self._is_doctest_file(path):
            return Role.TEST
        if path in _SNAPSHOTS or (among_tests and path not in _NOT_FOR_TESTS):
            return Role.SNAPSHOT
        return Role.SOURCE

    def _python_role(self, path: str, among_tests: bool) -> Role:
        if path in _SNAPSHOTS:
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
