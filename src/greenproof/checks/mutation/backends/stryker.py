"""JavaScript and TypeScript: StrykerJS, with inside/greenproof_stryker.mjs as its reporter."""

import json
import posixpath
import re
import shlex
from contextlib import suppress
from typing import Any

from greenproof.checks.mutation.backends import rebuilding
from greenproof.checks.mutation.backends.model import Order, Verdicts
from greenproof.checks.mutation.backends.streaming import Stream, stream
from greenproof.checks.mutation.sampling import ranges
from greenproof.ecosystems.javascript.building import needs_build
from greenproof.ecosystems.javascript.manifest import manager_of
from greenproof.ecosystems.javascript.runner import Node
from greenproof.ecosystems.javascript.scripts import Script
from greenproof.ecosystems.javascript.tools import TOOLS
from greenproof.ecosystems.toolchain import Command
from greenproof.ecosystems.workspace import Workspace
from greenproof.execution.lab import Judgement
from greenproof.model.change import ancestors
from greenproof.model.errors import CannotCheck
from greenproof.model.record import MutantStatus
from greenproof.model.text import some

_ANY_COMMAND = "command"  # Stryker's runner that knows only the exit code
_SETTINGS = ("stryker.conf.json", "stryker.config.json", ".stryker.conf.json", ".stryker.config.json")
_THEIRS = ("jest", "vitest", "mochaOptions", "mutator", "buildCommand", "testRunnerNodeArgs")
_NO_TESTS = "No tests were"
_NO_MUTANTS = "with 0 mutant(s)"


def judge(order: Order) -> Verdicts:
    project = order.project
    node, workspace = project.runner, project.workspace
    assert isinstance(node, Node)
    if not order.has_code():
        return Verdicts()
    if needs_build(order.tree(), project.root):  # Stryker switches faults on in its own process only
        return rebuilding.judge(order)
    with workspace.prepared(order.tree()):
        script, _ = node.ready(workspace)
        _require_installed(order, workspace, script)
    order.require_green()
    # Stryker stops at a red test, and can leave out only whole files.
    red = {test.path for test in project.head.red}
    runner = script.tool if TOOLS[script.tool].programs else _ANY_COMMAND
    done = _run(order, node, runner, red)
    if not done.entries and _NO_MUTANTS in done.output:
        return Verdicts()  # it runs the tests even so, and how that ends does not matter
    if runner != _ANY_COMMAND and not done.entries:
        upset = _upset(order, done.output)
        if upset and 4 * len(upset) <= len({test.path for test in project.head.passed}):
            red |= upset
            done = _run(order, node, runner, red)
        elif _NO_TESTS in done.output and not _is_loaded(order):
            mutants = order.own_mutants()  # Stryker lists none
            return Verdicts(mutants, dict.fromkeys(mutants, Judgement(MutantStatus.UNCOVERED)))
        elif done.code or _NO_TESTS in done.output:
            # Its own runners take no options from the script, and see no test that only starts a process.
            done = _run(order, node, _ANY_COMMAND, red)
    verdicts = done.verdicts(order, "Stryker", r"\b(?:ERROR|FATAL) \w+ (.*(?:\n\t.*){0,2})")
    if red:
        verdicts.gaps.append(
            f"mutants were judged without {some(sorted(red))}, where a test fails under Stryker"
        )
    rebuilding.empty_changed_functions(order, verdicts)
    return verdicts


def _is_loaded(order: Order) -> bool:
    """Whether any test notices if the files fail as they load."""
    rebuilder = rebuilding.Rebuilder(order)
    run = rebuilder.run(
        {path: f"{order.text(path).text}\n;throw new Error()\n".encode() for path in order.lines}
    )
    return rebuilder.read(run).status is not MutantStatus.SURVIVED


def _upset(order: Order, output: str) -> set[str]:
    """The files whose tests fail only under Stryker, which sets variables and runs them in one process."""
    names = set(re.findall(r"(?m)^\t(\S.*)", output.partition("failed in the initial test run:")[2]))
    titles = ((test.path, " ".join(test.name), test.parameters[2:-1]) for test in order.project.head.passed)
    return {
        path for path, title, row in titles if title in names or (row and any(n.endswith(row) for n in names))
    }


def _package(workspace: Workspace, name: str) -> str | None:
    root = workspace.setting.project
    places = (
        workspace.root / f / "node_modules" / "@stryker-mutator" / name for f in (root, *ancestors(root))
    )
    return next((str(place) for place in places if place.is_dir()), None)


def _require_installed(order: Order, workspace: Workspace, script: Script) -> None:
    names = ["core", *([f"{script.tool}-runner"] if TOOLS[script.tool].programs else [])]
    if missing := [name for name in names if not _package(workspace, name)]:
        # Version 10 needs Node 22, and a runner must be of the same version as the core.
        version = 9
        if core := _package(workspace, "core"):
            with suppress(OSError, ValueError, KeyError), open(f"{core}/package.json", "rb") as file:
                version = json.load(file)["version"]
        packages = " ".join(f"@stryker-mutator/{name}@{version}" for name in missing)
        where = f" in {order.project.root}" if order.project.root else ""
        hint = f"Run `{manager_of(workspace.tree, order.project.root).add} {packages}`{where}."
        raise CannotCheck("StrykerJS is not installed", hint=hint)


def _run(order: Order, node: Node, runner: str, without: set[str]) -> Stream:
    workspace = order.project.workspace
    tree = {path: blob for path, blob in order.tree("Stryker disable").items() if path not in without}
    with workspace.prepared(tree):
        script, env = node.ready(workspace)
        settings = workspace.tools / "stryker.json"
        settings.write_text(json.dumps(_settings(order, workspace, script, runner)))
        variables = re.match(r"""(\w+=("[^"]*"|'[^']*'|\S)* )*""", script.start)
        argv = ["node", f"{_package(workspace, 'core')}/bin/stryker.js", "run", str(settings)]
        line = (variables[0] if variables else "") + shlex.join(argv)
        env["GREENPROOF_COPY"] = str(workspace.root)
        return stream(order, workspace, Command(["sh", "-c", line], env), order.lines)


def _settings(order: Order, workspace: Workspace, script: Script, runner: str) -> dict[str, Any]:
    root = order.project.root or "."
    spans = []
    for path, lines in order.lines.items():
        # Stryker makes a mutant only if all of it is inside a range.
        reach = {
            n for first, last in order.faults(path).extents(lines).items() for n in range(first, last + 1)
        }
        name = posixpath.relpath(path, root)
        # It refuses a range on what looks like a pattern, such as `[id].ts`; the reporter narrows those.
        plain = re.sub(r"[][*?{}()!+@]", "?", name)
        spans += [f"{name}:{first}-{last}" for first, last in ranges(reach)] if plain == name else [plain]
    settings: dict[str, Any] = {"testRunnerNodeArgs": re.findall(r" (--\S+)", script.start)}
    chosen = re.search(r"(?:^| )(?:--config|-c)[= ]['\"]?([^\s'\"]+)", script.arguments)
    if runner == "mocha":
        specs = sorted({test.path for test in order.project.head.passed}.intersection(workspace.tree))
        needs = re.findall(r"(?:^| )(?:--require|-r)[= ]['\"]?([^\s'\"]+)", script.arguments)
        settings["mochaOptions"] = {
            "spec": [posixpath.relpath(path, root) for path in specs],
            **({"require": needs} if needs else {}),
            **({"config": chosen[1]} if chosen else {}),
        }
    elif chosen and runner != _ANY_COMMAND:
        settings[runner] = {"configFile": chosen[1]}
    with suppress(ValueError, AttributeError):  # Stryker itself could not read them either
        theirs = json.loads(order.settings(*_SETTINGS))
        settings |= {key: value for key, value in theirs.items() if key in _THEIRS}
    if runner == _ANY_COMMAND:
        once = "--run --bail=1" if script.tool == "vitest" else ""
        settings["commandRunner"] = {"command": f"{script.start} {once} {script.arguments}"}
        settings["testRunnerNodeArgs"] = []
    plugins = [] if runner == _ANY_COMMAND else [f"@stryker-mutator/{runner}-runner"]
    return settings | {
        "mutate": spans,
        "testRunner": runner,
        "plugins": [*plugins, str(workspace.tools / "greenproof_stryker.mjs")],
        "reporters": ["greenproof"],
        "inPlace": True,  # this is a copy already
        "tempDirName": str(workspace.out / "stryker"),
        "disableTypeChecks": "{" + ",".join([*(s.partition(":")[0] for s in spans), "-"]) + "}",
        "allowEmpty": True,
        "concurrency": order.jobs,
        "timeoutMS": 20_000,
        "timeoutFactor": 4,
        "dryRunTimeoutMinutes": order.context.config.limits.suite_seconds / 60,
    }
