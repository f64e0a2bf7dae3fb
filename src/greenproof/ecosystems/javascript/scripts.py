"""Finds how a package.json starts its test tool, without the linters and builds around it."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import msgspec

from greenproof.ecosystems.javascript.options import kept_arguments
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Tree

_WORD = r"""(?:"[^"]*"|'[^']*'|[^\s"'&|;])++"""
_STEP = re.compile(rf"(?:{_WORD}\s*)+")
_CALL = re.compile(r"(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)?(?: -s| --silent)? ([\w:.-]+)(?: --)?(.*)")
_TOOL = re.compile(
    rf"(?:cross-env )?(?P<variables>(?:\w+={_WORD} )*)"
    rf"(?P<wrappers>(?:(?:npx|nyc|c8|yarn|pnpm(?: exec)?)(?: --?{_WORD})* )*)"
    r"(?P<start>(?:node (?:--\S+ )*\S*/)?_?(?P<tool>jest|vitest|mocha)(?:\.js)?(?: run| watch)?"
    r"|(?:node|tsx)(?: \S+)*? --test)(?P<arguments> .*|$)"
)
_COVERAGE_TOOL = re.compile(rf"\b(nyc|c8)(?: --?{_WORD})* ")
_COVERAGE_SETTINGS = re.compile(r"package\.json|(jest|vitest|vite|nyc)\.config\.\w+|\.(nyc|c8)rc(\.\w+)?")
_FLOOR = re.compile(
    r"(?i)coverage-?threshold|\bthresholds\b|check-?coverage|test-coverage-(lines|branches|func)"
)
_DEEPEST = 4


class Script(NamedTuple):
    tool: str
    start: str  # shell words, up to where our options go
    arguments: str


class Package(msgspec.Struct, rename="camel"):
    scripts: dict[str, str] = {}
    dev_dependencies: dict[str, str] = {}
    main: object = ""  # some packages say `false`
    name: object = ""
    exports: object = None
    workspaces: object = None
    dependencies: object = None
    peer_dependencies: object = None
    optional_dependencies: object = None

    @property
    def requirements(self) -> dict[str, str]:
        """The version that it asks for of each dependency, of any kind."""
        tables = (
            self.peer_dependencies,
            self.optional_dependencies,
            self.dependencies,
            self.dev_dependencies,
        )
        return {name: str(table[name]) for table in tables if isinstance(table, dict) for name in table}


def package_in(tree: Tree, folder: str) -> Package:
    try:
        return msgspec.json.decode(text_in(tree, posixpath.join(folder, "package.json")), type=Package)
    except msgspec.DecodeError:
        return Package()


def sets_a_coverage_floor(tree: Tree, folder: str) -> bool:
    own = (path for path in tree if posixpath.dirname(path) == folder)
    settings = (path for path in own if _COVERAGE_SETTINGS.fullmatch(posixpath.basename(path)))
    return any(_FLOOR.search(text_in(tree, path)) for path in settings)


def test_scripts(tree: Tree, folder: str, *, coverage: bool = False) -> list[Script]:
    """Each step of the `test` script that starts a known tool; or else the tool that the package declares."""
    package = package_in(tree, folder)
    declared = [tool for tool in ("vitest", "jest", "mocha") if tool in package.dev_dependencies]
    scripts = (_script_in(step, coverage=coverage) for step in _test_steps(package))
    stated = list(dict.fromkeys(filter(None, scripts)))
    return stated or [Script(tool, tool, "") for tool in declared[:1]]


def test_script(tree: Tree, folder: str) -> Script | None:
    return next(iter(test_scripts(tree, folder)), None)


def other_steps(tree: Tree, folder: str) -> list[str]:
    """What `npm test` runs beside a known tool, such as a linter or a type checker."""
    package = package_in(tree, folder)
    steps = _test_steps(package)
    if not any(map(_script_in, steps)):
        return []
    around = [package.scripts[name] for name in ("pretest", "posttest") if name in package.scripts]
    return [*around, *(step for step in steps if not _script_in(step))]


def _test_steps(package: Package) -> list[str]:
    return list(_steps(package.scripts.get("test", "")[:2000], package.scripts, _DEEPEST))


def _script_in(step: str, *, coverage: bool = False) -> Script | None:
    if not (found := _TOOL.fullmatch(step)):
        return None
    measuring = _COVERAGE_TOOL.search(found["wrappers"]) if coverage else None
    start = (
        found["variables"]
        + (measuring[0] if measuring else "")
        + re.sub(r" (run|watch)$", "", found["start"])
    )
    tool, words = found["tool"] or "node", re.findall(_WORD, found["arguments"])
    return Script(tool, start, " ".join(kept_arguments(tool, words, coverage=coverage)))


def _steps(line: str, scripts: Mapping[str, str], depth: int) -> Iterator[str]:
    """The commands of a script, with those of the scripts that it calls."""
    for step in (match[0].strip() for match in _STEP.finditer(line)):
        called = _CALL.fullmatch(step)
        if step.startswith(("run-s ", "run-p ", "npm-run-all ")):
            yield from _steps(";".join(f"npm run {name}" for name in step.split()[1:]), scripts, depth)
        elif called and called[1] in scripts:
            yield from _steps(scripts[called[1]][:2000] + called[2], scripts, depth - 1) if depth else ()
        else:
            yield step
