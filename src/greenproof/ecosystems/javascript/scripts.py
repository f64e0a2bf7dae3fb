"""Finds how a package.json starts its test tool, without the linters and builds around it.

For `"test": "eslint . && cross-env TZ=UTC jest --watch src"`, the tool is Jest, the start is `TZ=UTC jest`,
the arguments are `src`, and `eslint .` is another step.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import NamedTuple

from greenproof.ecosystems.javascript.manifest import Package, package_in
from greenproof.ecosystems.javascript.tools import TOOLS
from greenproof.ecosystems.javascript.tools.options import kept_arguments
from greenproof.ecosystems.javascript.tools.tool import Tool
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree

# One word of a shell command, with any quoted parts.
_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s"'&|;])++"""
# One command: the words up to the next `&`, `|` or `;`.
_STEP = re.compile(rf"(?:{_WORD}\s*)+")
# As in `npm run unit -- --bail`.
_SCRIPT_CALL = re.compile(
    r"(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)?(?: -s| --silent)? "
    r"(?P<name>[\w:.-]+)(?: --)?(?P<arguments>.*)"
)
_RUNS_SEVERAL_SCRIPTS = ("run-s ", "run-p ", "npm-run-all ")
# As in `cross-env TZ=UTC npx c8 `, where `TZ=UTC ` is the variables and `npx c8 ` the wrappers.
_BEFORE_THE_TOOL = (
    rf"(?:cross-env )?(?P<variables>(?:\w+={_WORD} )*)"
    rf"(?P<wrappers>(?:(?:npx|nyc|c8|yarn|pnpm(?: exec)?)(?: --?{_WORD})* )*)"
)
# As in `nyc --reporter=lcov `.
_COVERAGE_WRAPPER = re.compile(rf"\b(nyc|c8)(?: --?{_WORD})* ")
_COVERAGE_SETTINGS_FILES = ("package.json", "nyc.config.*", ".nycrc", ".nycrc.*", ".c8rc", ".c8rc.*")
# A setting that fails a run for too little coverage, such as Jest's `coverageThreshold`.
_COVERAGE_FLOOR = re.compile(
    r"(?i)coverage-?threshold|\bthresholds\b|check-?coverage|test-coverage-(lines|branches|func)"
)
# The change writes these scripts, so the work of reading them is bounded.
_MOST_NESTED_CALLS = 4
_MOST_SCRIPT_CHARACTERS = 2000


class Script(NamedTuple):
    tool: str  # a key of `TOOLS`
    start: str  # shell words, up to where our options go
    arguments: str


def sets_a_coverage_floor(tree: Tree, folder: str) -> bool:
    globs = [*_COVERAGE_SETTINGS_FILES, *(glob for tool in TOOLS.values() for glob in tool.settings_files)]
    for path in tree:
        parent, name = posixpath.split(path)
        is_settings = parent == folder and any(fnmatchcase(name, glob) for glob in globs)
        if is_settings and _COVERAGE_FLOOR.search(text_in(tree, path)):
            return True
    return False


def test_scripts(tree: Tree, folder: str, *, coverage: bool = False) -> list[Script]:
    """Each step of the `test` script that starts a known tool; or else the tool that the package declares.

    With `coverage`, the wrapper and the options that measure coverage are kept.
    """
    package = package_in(tree, folder)
    scripts: list[Script] = []
    for step in _test_steps(package):
        script = _script_in(step, coverage=coverage)
        if script and script not in scripts:
            scripts.append(script)
    if scripts:
        return scripts
    for tool in TOOLS.values():
        if tool.programs and tool.name in package.dev_dependencies:
            return [Script(tool.name, tool.name, "")]
    return []


def test_script(tree: Tree, folder: str) -> Script | None:
    """The first of `test_scripts`, if there is one."""
    return next(iter(test_scripts(tree, folder)), None)


def other_steps(tree: Tree, folder: str) -> list[str]:
    """What `npm test` runs beside a known tool, such as a linter or a type checker."""
    package = package_in(tree, folder)
    steps = _test_steps(package)
    if not any(map(_script_in, steps)):
        return []
    pre_and_post = [package.scripts[name] for name in ("pretest", "posttest") if name in package.scripts]
    return [*pre_and_post, *(step for step in steps if not _script_in(step))]


def _test_steps(package: Package) -> list[str]:
    line = package.scripts.get("test", "")[:_MOST_SCRIPT_CHARACTERS]
    return list(_steps(line, package.scripts, callers=("test",)))


def _steps(line: str, scripts: Mapping[str, str], callers: tuple[str, ...]) -> Iterator[str]:
    """The commands of a line, with those of the scripts that it calls. `callers` led to the line."""
    for match in _STEP.finditer(line):
        step = match[0].strip()
        call = _SCRIPT_CALL.fullmatch(step)
        if step.startswith(_RUNS_SEVERAL_SCRIPTS):
            calls = ";".join(f"npm run {name}" for name in step.split()[1:])
            yield from _steps(calls, scripts, callers)
        # A script does not call itself: the word is then the package manager's own command.
        elif call is None or call["name"] not in scripts or call["name"] in callers:
            yield step
        elif len(callers) <= _MOST_NESTED_CALLS:
            called = scripts[call["name"]][:_MOST_SCRIPT_CHARACTERS] + call["arguments"]
            yield from _steps(called, scripts, (*callers, call["name"]))


def _script_in(step: str, *, coverage: bool = False) -> Script | None:
    for tool in TOOLS.values():
        found = re.fullmatch(rf"{_BEFORE_THE_TOOL}(?P<start>{tool.start_pattern})(?P<arguments> .*|$)", step)
        if found:
            return _script_of(tool, found.groupdict(default=""), coverage=coverage)
    return None


def _script_of(tool: Tool, parts: Mapping[str, str], *, coverage: bool) -> Script:
    """`parts` holds the groups of `_BEFORE_THE_TOOL`, `start` and `arguments`.

    A tool's own pattern may add `mode`: a subcommand, such as the `watch` of `vitest watch`, that is dropped.
    """
    start = parts["start"].removesuffix(parts.get("mode", ""))
    if coverage and (wrapper := _COVERAGE_WRAPPER.search(parts["wrappers"])):
        start = wrapper[0] + start
    arguments = kept_arguments(re.findall(_WORD, parts["arguments"]), tool.dropped_options, coverage=coverage)
    return Script(tool.name, parts["variables"] + start, " ".join(arguments))
