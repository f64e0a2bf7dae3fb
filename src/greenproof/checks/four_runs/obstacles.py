"""Says what a red or skipped test may lack in the scratch copy and the sandbox, and what gives it that."""

import json
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from greenproof.checks.four_runs.table import Reading
from greenproof.ecosystems import language_of
from greenproof.ecosystems.runner import Origin, Result, Run, TestId
from greenproof.edits.imports import Imports
from greenproof.edits.roles import TEST_CODE
from greenproof.execution.comparison import History
from greenproof.execution.project import ProjectRuns
from greenproof.inputs.sources import disk
from greenproof.model.change import ancestors, inside
from greenproof.model.record import Outcome, Role, Side
from greenproof.syntax.model import TestCase
from greenproof.system.sandbox import KEY_VARIABLE, environment

_WORD = re.compile(r"\w+")
_PATH = re.compile(r"[\w.@~/-]+")
_STRING = re.compile(r"\"([^\"\n]*)\"|'([^'\n]*)'|`([^`\n]*)`")
_READS_VARIABLE = re.compile(
    r"""(?:\benviron(?:\.get)?|\b[Gg]etenv|\bLookupEnv|\benv(?:::var\w*|\.\w+)?)[(\[]\s*["'](\w+)["'](?!\]\s*=[^=])"""
    r"""|\benv\.(\w+)\b(?!\s*=[^=])|["'](\w+)["']\s+(?:not\s+)?in\s+[\w.]*environ"""
)
_READS_BY_COMPUTED_NAME = re.compile(
    r"\b(environ(\.get)?|[Gg]etenv|LookupEnv|env(::var\w*)?)[(\[]\s*[A-Za-z_]|\}\s*=\s*process\.env"
)
_CONSTANT = re.compile(r"^.*?\b([A-Z][A-Z0-9_]+)\s*[:=].*$", re.MULTILINE)
# Every run has its own value for these, or the shell and the runner set them.
_OWN_VARIABLES = re.compile(r"HOME|TMPDIR|PWD|OLDPWD|SHLVL|_|PYTEST_\w+")
_REFUSED = re.compile(r"(?i)connection refused|ECONNREFUSED|ConnectionRefused|ConnectException")
_NO_NETWORK = re.compile(
    r"(?i)network is unreachable|ENETUNREACH|name resolution|name or service not known|nodename nor servname"
    r"|ENOTFOUND\b(?<!FileNotFound)(?<!ModuleNotFound)\s|EAI_AGAIN|no such host|dial tcp: lookup|UnknownHost"
    r"|could not resolve host|failed to lookup address|fetch failed"
)
_CONNECTS = re.compile(
    r"\b(create_connection|connect(_ex)?|createConnection|Dial\w*|urlopen|gethostbyname)\("
)
_PORT = re.compile(
    r"""(?:localhost|127\.0\.0\.1|::1\]?)["']?(?::|,\s*)(\d{2,5})\b|(?i:port)\W{1,4}(\d{2,5})\b"""
)
_REMOTE = re.compile(r"""["'](?:https?://|[a-z0-9-]+(?:\.[a-z0-9-]+)+["':])""")
_LOCAL = re.compile(r"localhost|127\.0\.0\.1|::1")
# The words of the system and of git, whatever language passes them on.
_LIMITS = (
    (
        re.compile(r"not a git repository|\bgit\b.*exit status 128|InvalidGitRepository|No names found"),
        "git's history, which the copy does not have",
        "Let suite.setup make the commits or tags that it needs.",
    ),
    (
        re.compile(r"git-lfs"),
        "Git LFS content that is not in the clone",
        "Run `git lfs fetch` for base and head.",
    ),
    (
        re.compile(r"(?i)no space left on device|ENOSPC|disk quota exceeded"),
        "more disk space",
        "Point TMPDIR at a folder with more room.",
    ),
    (
        re.compile(r"(?i)read-only file system|EROFS"),
        "to write outside the copy",
        'Have it write under TMPDIR, or add `sandbox.mode = "off"` to the policy.',
    ),
)
_ASSERTION = re.compile(r"(?i)assert|expect\(|ComparisonFailure|^Failed: ")
_ERROR = re.compile(
    r"^(?:[\w$]+\.)*\w*(?:Error|Exception|Exit)\b|^\w+(?:\.\w+)*\.[A-Z]\w*(?::|$)|\bpanic: "
    r"|(?i:connection refused|no such host|no such file or directory"
    r"|permission denied|operation not permitted|executable file not found|exit status \d)",
)


class Obstacle(NamedTuple):
    need: str  # completes "it needs ..."
    remedy: str


_UNKNOWN = Obstacle(
    "something that runs do not get, since the error is no assertion's",
    "If it passes outside greenproof, name what it needs in sandbox.pass_env, paths.carry, sandbox.read or "
    "sandbox.ports. If it does not, fix it, or leave it out with suite.args.",
)


def _is_error(result: Result) -> bool:
    """Whether the test broke down, and did not get as far as a failed assertion."""
    if result.outcome is not Outcome.FAILED:
        return result.outcome.red
    first_line = result.message.partition("\n")[0]
    return bool(_ERROR.search(result.message)) and not _ASSERTION.search(first_line)


def _policy_line(key: str, value: object) -> str:
    return f"Add `{key} = {json.dumps(value)}` to the policy."


class Obstacles:
    """An obstacle is named only on evidence: the user has the thing, runs do not, and the test names it."""

    def __init__(self, project: ProjectRuns, imports: Imports) -> None:
        self._project = project
        self._view = project.view
        self._setting = project.setting
        self._policy = project.setting.config
        self._imports = imports
        self._code_of = cache(self._own_code)
        self._settings_in = cache(self._settings)

    def of(self, history: History, reading: Reading) -> Obstacle | None:
        """What may have kept this test from giving the result that it gives outside greenproof."""
        head = history.head
        test = history.new[0] if history.new else history.test
        origin = head.origin or (test.path, test.name)
        if reading is Reading.FAILING and history.old:
            return self._named_by_failure(head) if _is_error(head) else None
        if reading in (Reading.FAILING, Reading.CANNOT_RUN):
            return self._named_by_test(head, origin)
        if reading in (Reading.ALREADY_FAILING, Reading.STILL_FAILING):
            if history.fails_differently or not self._imports.reaches_change(test.path):
                return None
            obstacle = self._named_by_test(head, origin)
            if obstacle is None and reading is Reading.ALREADY_FAILING and _is_error(head):
                return self._named_by_source(head, test.path) or _UNKNOWN
            return obstacle
        if (
            reading is Reading.QUIET
            and head.outcome is Outcome.SKIPPED
            and not self._never_runs(head, origin)
        ):
            obstacle = self._named_by_test(head, origin)
            return obstacle if obstacle and self._imports.reaches_change(test.path) else None
        return None

    def of_uncollected(self, head: Run) -> Iterator[tuple[str, Obstacle]]:
        """Test files that gave fewer tests than are written in them, and ask for a variable outside those."""
        view, project = self._view, self._project
        code = [
            path
            for path in view.test_code(Side.HEAD)
            if project.setting.runs_language(language_of(path)) and inside(path, project.root)
        ]
        if not any(next(self._variables("", view.text(Side.HEAD, path)), None) for path in code):
            return
        collected = Counter((result.origin or test)[0] for test, result in head.results.items())
        for path in code:
            if (
                view.roles.of(path) is not Role.TEST
                or head.result(TestId(path)).outcome is not Outcome.MISSING
            ):
                continue
            tests = self._tests_in(path)
            if collected[path] < len(tests) and self._imports.reaches_change(path):
                for obstacle in self._variables("", self._code_without(path, tests)):
                    yield path, obstacle

    def _never_runs(self, result: Result, origin: Origin) -> bool:
        """Whether the project skips it, or expects it to fail, on every machine."""
        path, name = origin
        always = any(test.name == name and test.always_skips for test in self._tests_in(path))
        return always or result.message.startswith("expected to fail")

    def _named_by_failure(self, result: Result) -> Obstacle | None:
        return next(self._all(result, code=""), None)

    def _named_by_test(self, result: Result, origin: Origin) -> Obstacle | None:
        """By its failure or its reason to skip, or else by its code."""
        return self._named_by_failure(result) or next(self._all(result, self._code_of(origin)), None)

    def _named_by_source(self, result: Result, path: str) -> Obstacle | None:
        """A guess at the cause of an error: a variable that the code under test reads."""
        code = "\n".join(self._view.text(Side.HEAD, file) for file in self._imports.loaded_by(path))
        return next(self._variables(result.message, code), None)

    def _all(self, result: Result, code: str) -> Iterator[Obstacle]:
        strings = " ".join("".join(groups) for groups in _STRING.findall(code))
        paths = dict.fromkeys(path.rstrip(".") for path in _PATH.findall(f"{result.message} {strings}"))
        yield from self._variables(result.message, code)
        yield from self._ignored_files(result.message, code)
        if self._setting.sandbox.isolates:
            yield from self._network(result, code)
            yield from self._outside_files(list(paths))
        for words, need, remedy in _LIMITS:
            if words.search(result.message):
                yield Obstacle(need, remedy)

    def _variables(self, message: str, code: str) -> Iterator[Obstacle]:
        read = ("".join(groups) for groups in _READS_VARIABLE.findall(code))
        # A variable with a name in lower case, such as `name`, would be found in any sentence.
        text = f"{message} {code}" if _READS_BY_COMPUTED_NAME.search(code) else message
        said = (word for word in _WORD.findall(text) if word.isupper() or "_" in word)
        if names := sorted(self._withheld.intersection([*read, *said])):
            line = _policy_line("sandbox.pass_env", [*self._policy.sandbox.pass_env, *names])
            yield Obstacle(f"the variable {' and '.join(names)}, which runs do not get", line)

    @cached_property
    def _withheld(self) -> set[str]:
        names = os.environ.keys() - environment(self._policy.sandbox).keys() - {KEY_VARIABLE}
        return {name for name in names if os.environ[name] and not _OWN_VARIABLES.fullmatch(name)}

    def _ignored_files(self, message: str, code: str) -> Iterator[Obstacle]:
        checkout = self._view.change.checkout
        if checkout is None:
            return
        # A bare word of a sentence is no file name; a whole string, or a word with a dot or a slash, may be.
        strings = ["".join(groups) for groups in _STRING.findall(f"{message}\n{code}")]
        words = (word.rstrip(".") for word in _PATH.findall(" ".join([message, *strings])))
        paths = [*strings, *(word for word in words if "." in word or "/" in word)]
        names = {part for path in paths for part in path.split("/")}
        for entry in checkout.ignored:
            if posixpath.basename(entry) in names and self._was_left_out(checkout.root, entry):
                pattern = posixpath.relpath(entry, self._view.policy.folder or ".")
                if (checkout.root / entry).is_dir():
                    pattern += "/**"
                line = _policy_line("paths.carry", [*self._policy.paths.carry, pattern])
                yield Obstacle(f"{entry}, which git ignores and the copy does not have", line)

    def _was_left_out(self, root: Path, entry: str) -> bool:
        place = root / entry
        if place in self._setting.installed:
            return False
        if any(disk.is_debris(root / folder) for folder in (entry, *ancestors(entry)) if folder):
            return False
        files = [f"{entry}/{file}" for file in disk.files_under(place)] if place.is_dir() else [entry]
        return any(file not in self._project.carried and file not in self._view.change.head for file in files)

    def _network(self, result: Result, code: str) -> Iterator[Obstacle]:
        sandbox, said = self._policy.sandbox, result.message
        if sandbox.network in ("tests", "all"):
            return
        network = Obstacle(
            "the network, which is closed to runs",
            _policy_line("sandbox.network", "all" if sandbox.network == "setup" else "tests"),
        )
        # A test that skips itself has swallowed the error, so only its code shows what it tried.
        tried = result.outcome is Outcome.SKIPPED and _CONNECTS.search(code)
        if _NO_NETWORK.search(said):
            yield network
        elif _REFUSED.search(said) or tried:
            ports = {int("".join(groups)) for groups in _PORT.findall(said) or _PORT.findall(code)}
            if closed := sorted(port for port in ports - set(sandbox.ports) if port < 2**16):
                line = _policy_line("sandbox.ports", [*sandbox.ports, *closed])
                yield Obstacle(f"port {' and '.join(map(str, closed))} of this machine", line)
            elif tried and not _LOCAL.search(code) and _REMOTE.search(code):
                yield network
            elif not ports and code and (_REFUSED.search(said) or _LOCAL.search(code)):
                remedy = "Add its port to the policy, as in `sandbox.ports = [5432]`."
                yield Obstacle("a server on this machine", remedy)

    def _outside_files(self, paths: list[str]) -> Iterator[Obstacle]:
        for written in paths:
            # Runs have an empty home folder of their own.
            path = re.sub(r"^/.*/room/home/", "~/", written)
            if path.startswith(("/", "~/")) and self._is_out_of_sight(os.path.expanduser(path)):
                line = _policy_line("sandbox.read", [*self._policy.sandbox.read, path])
                yield Obstacle(f"{path}, which the sandbox hides", line)

    def _is_out_of_sight(self, path: str) -> bool:
        place, seen = Path(os.path.realpath(path)), self._setting.seen
        if not os.path.exists(place) or len(place.parts) < 3 or place.parts[1] in ("dev", "proc"):
            return False
        around = (place, *place.parents)
        if self._project.workspace.folder.parent in around:  # a file of the run's own copy
            return False
        if self._setting.original in around or not set(around).isdisjoint(self._setting.secrets):
            return False
        return place not in seen.hidden and seen.shown.isdisjoint(around)

    def _settings_named(self, words: set[str], path: str) -> Iterator[str]:
        """The lines of imported code that fill one of these constants from a variable."""
        for file in self._imports.loaded_by(path):
            yield from (line for name, line in self._settings_in(file) if name in words)

    def _settings(self, path: str) -> list[tuple[str, str]]:
        lines = filter(_READS_VARIABLE.search, self._view.text(Side.HEAD, path).splitlines())
        return [(found[1], found[0]) for found in map(_CONSTANT.match, lines) if found]

    def _own_code(self, origin: Origin) -> str:
        """The test's file without its other tests, and the helpers, fixtures and settings that this names."""
        path, name = origin
        tests = self._tests_in(path)
        own = [test for test in tests if test.name == name[: len(test.name)]]
        return self._code_without(path, [test for test in tests if test not in own] if own else [])

    def _tests_in(self, path: str) -> Sequence[TestCase]:
        file = self._view.test_file(Side.HEAD, path) if language_of(path) else None
        return file.tests if file else ()

    def _code_without(self, path: str, tests: Sequence[TestCase]) -> str:
        view = self._view
        code = view.text(Side.HEAD, path)
        for test in tests:
            code = code.replace(test.function.text, "", 1)
        others = sorted(self._imports.loaded_by(path) - {path})
        files = (view.test_file(Side.HEAD, other) for other in others if view.roles.of(other) in TEST_CODE)
        helpers = [definition for file in files if file for definition in file.definitions]
        while True:
            words = set(_WORD.findall(code))
            used = [helper for helper in helpers if helper.ambient or not words.isdisjoint(helper.names)]
            if not used:
                return "\n".join([code, *self._settings_named(words, path)])
            helpers = [helper for helper in helpers if helper not in used]
            code = "\n".join([code, *(helper.code.text for helper in used)])
