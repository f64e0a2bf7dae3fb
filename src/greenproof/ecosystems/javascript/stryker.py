"""Has StrykerJS put faults (mutants) into the requested lines, and reads which of them the tests catch.

inside/greenproof_stryker.mjs is its reporter. `runner` is the name of one of Stryker's test runners, such as
`jest`. The *head run* is greenproof's own run of the tests on the changed code, and a *gap* is a sentence on
what was not checked.
"""

import json
import re
import shlex
from contextlib import suppress
from typing import Any

from msgspec import structs

from greenproof.ecosystems.javascript.building import needs_build
from greenproof.ecosystems.javascript.manifest import manager_of
from greenproof.ecosystems.javascript.runner import Node
from greenproof.ecosystems.javascript.scripts import Script
from greenproof.ecosystems.javascript.tools import TOOLS
from greenproof.ecosystems.mutation_tools import MutationTool, NotInstalled, Request, ToolKind, ranges, schema
from greenproof.ecosystems.mutation_tools.streaming import Stream, stream
from greenproof.ecosystems.runner import Runner
from greenproof.ecosystems.toolchain import Command
from greenproof.ecosystems.variants import Judgement, Verdicts
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.change import Tree, ancestors
from greenproof.model.record import MutantStatus
from greenproof.model.text import some
from greenproof.syntax.mutant import Mutant

_COMMAND_RUNNER = "command"  # Stryker's runner that knows only the exit code
_SETTINGS_FILES = ("stryker.conf.json", "stryker.config.json", ".stryker.conf.json", ".stryker.config.json")
_PROJECT_SETTINGS_KEPT = ("jest", "vitest", "mochaOptions", "mutator", "buildCommand", "testRunnerNodeArgs")
# What Stryker prints.
_NO_TESTS = "No tests were"
_NO_MUTANTS = "with 0 mutant(s)"
_ERROR = re.compile(r"\b(?:ERROR|FATAL) \w+ (.*(?:\n\t.*){0,2})")
_MOST_SHARE_LEFT_OUT = 0.25  # of the test files, for failing only under Stryker


def stryker_for(runner: Runner, tree: Tree, root: str) -> MutationTool | None:
    """Stryker switches faults on in its own process only, so it cannot serve tests of a built program."""
    if isinstance(runner, Node) and not needs_build(tree, root):
        return MutationTool("stryker", ToolKind.JUDGES, _judge)
    return None


def _judge(request: Request) -> Verdicts:
    node, workspace = request.runner, request.workspace
    assert isinstance(node, Node)
    with workspace.prepared(request.tree):
        script, _ = node.ready(workspace)
        _require_installed(request, workspace, script)
    head = request.head_run()
    # Stryker stops at a red test, and can leave out only whole files.
    left_out = {test.path for test in head.red}
    runner = _COMMAND_RUNNER if script.tool == "node" else script.tool
    outcome = _run(request, node, runner, left_out)
    if not outcome.entries and _NO_MUTANTS in outcome.output:
        return Verdicts()  # it runs the tests even so, and how that ends does not matter
    if runner != _COMMAND_RUNNER and not outcome.entries:
        failing = _failing_only_under_stryker(request, outcome.output)
        passing_files = {test.path for test in head.passed}
        if failing and len(failing) <= _MOST_SHARE_LEFT_OUT * len(passing_files):
            left_out |= failing
            outcome = _run(request, node, runner, left_out)
        elif _NO_TESTS in outcome.output and not any(map(request.is_loaded, request.lines)):
            return _all_uncovered(request)
        elif outcome.code or _NO_TESTS in outcome.output:
            # Its own runners take no options from the script, and see no test that only starts a process.
            outcome = _run(request, node, _COMMAND_RUNNER, left_out)
    verdicts = schema.read(outcome.entries, request.lines, request.text)
    verdicts.gaps += outcome.gaps("Stryker", _ERROR)
    verdicts.edits = {mutant: [_as_text_edit(mutant)] for mutant in verdicts.mutants}
    if left_out:
        files = some(sorted(left_out))
        verdicts.gaps.append(f"mutants were judged without {files}, where a test fails under Stryker")
    return verdicts


def _all_uncovered(request: Request) -> Verdicts:
    """Stryker lists no faults where no test loads the files, so ours stand for them."""
    mutants = [
        mutant for path, lines in request.lines.items() for mutant in request.faults(path).mutants(lines)
    ]
    return Verdicts(mutants, dict.fromkeys(mutants, Judgement(MutantStatus.UNCOVERED)))


def _as_text_edit(mutant: Mutant) -> Mutant:
    """Stryker edits the syntax tree. As text, `a || b` needs brackets to take the place of `a && b`."""
    if mutant.operator == "logical-operator":
        return structs.replace(mutant, replacement=f"({mutant.replacement})")
    return mutant


def _failing_only_under_stryker(request: Request, output: str) -> set[str]:
    """Test files. Stryker sets variables and runs them all in one process, which some cannot bear."""
    list_of_failures = output.partition("failed in the initial test run:")[2]
    names = set(re.findall(r"(?m)^\t(\S.*)", list_of_failures))  # a name is indented by one tab
    files = set()
    for test in request.head_run().passed:
        row = test.parameters[2:-1]  # the `adds 2` of " [adds 2]"
        if " ".join(test.name) in names or (row and any(name.endswith(row) for name in names)):
            files.add(test.path)
    return files


def _stryker_package(workspace: Workspace, name: str) -> str | None:
    root = workspace.setting.project
    places = (
        workspace.root / folder / "node_modules" / "@stryker-mutator" / name
        for folder in (root, *ancestors(root))
    )
    return next((str(place) for place in places if place.is_dir()), None)


def _require_installed(request: Request, workspace: Workspace, script: Script) -> None:
    names = ["core"]
    if TOOLS[script.tool].programs:
        names.append(f"{script.tool}-runner")
    if missing := [name for name in names if not _stryker_package(workspace, name)]:
        # Version 10 needs Node 22, and a runner must be of the same version as the core.
        version = 9
        if core := _stryker_package(workspace, "core"):
            with suppress(OSError, ValueError, KeyError), open(f"{core}/package.json", "rb") as file:
                version = json.load(file)["version"]
        packages = " ".join(f"@stryker-mutator/{name}@{version}" for name in missing)
        where = f" in {request.root}" if request.root else ""
        hint = f"Run `{manager_of(workspace.tree, request.root).add} {packages}`{where}."
        raise NotInstalled("StrykerJS is not installed", hint=hint)


def _run(request: Request, node: Node, runner: str, without: set[str]) -> Stream:
    workspace = request.workspace
    tree = {
        path: blob for path, blob in request.tree_without("Stryker disable").items() if path not in without
    }
    with workspace.prepared(tree):
        script, env = node.ready(workspace)
        settings = workspace.tools / "stryker.json"
        settings.write_text(json.dumps(_settings(request, workspace, script, runner)))
        # The test script may set variables before its program: `TZ=UTC jest`.
        variables = re.match(r"""(\w+=("[^"]*"|'[^']*'|\S)* )*""", script.start)
        argv = ["node", f"{_stryker_package(workspace, 'core')}/bin/stryker.js", "run", str(settings)]
        line = (variables[0] if variables else "") + shlex.join(argv)
        env["GREENPROOF_COPY"] = str(workspace.root)
        return stream(request, Command(["sh", "-c", line], env), request.lines)


def _spans(request: Request) -> list[str]:
    """The request's lines as Stryker's `mutate` setting spells them: `price.js:3-5`."""
    spans = []
    for path, lines in request.lines.items():
        # Stryker makes a mutant only if all of it is inside a range.
        widened: set[int] = set()
        for first, last in request.faults(path).extents(lines).items():
            widened.update(range(first, last + 1))
        name = request.relative(path)
        pattern = re.sub(r"[][*?{}()!+@]", "?", name)
        if pattern == name:
            spans += [f"{name}:{first}-{last}" for first, last in ranges(widened)]
        else:  # it refuses a range on what looks like a pattern, such as `[id].ts`; the reporter narrows it
            spans.append(pattern)
    return spans


def _values_of(script: Script, long_option: str, short_option: str) -> list[str]:
    """Finds `a.js` in `--config=a.js` or `-c "a.js"`."""
    return re.findall(rf"(?:^| )(?:{long_option}|{short_option})[= ]['\"]?([^\s'\"]+)", script.arguments)


def _settings_from_script(request: Request, script: Script, runner: str) -> dict[str, Any]:
    """The options of the test script that Stryker's own runners can take."""
    settings: dict[str, Any] = {"testRunnerNodeArgs": re.findall(r" (--\S+)", script.start)}
    config_files = _values_of(script, "--config", "-c")
    if runner == "mocha":
        specs = {test.path for test in request.head_run().passed}.intersection(request.workspace.tree)
        options: dict[str, Any] = {"spec": [request.relative(path) for path in sorted(specs)]}
        if required := _values_of(script, "--require", "-r"):
            options["require"] = required
        if config_files:
            options["config"] = config_files[0]
        settings["mochaOptions"] = options
    elif config_files and runner != _COMMAND_RUNNER:
        settings[runner] = {"configFile": config_files[0]}
    return settings


def _settings(request: Request, workspace: Workspace, script: Script, runner: str) -> dict[str, Any]:
    spans = _spans(request)
    # A brace pattern needs at least two choices, so one that matches no file is added.
    mutated_files = "{" + ",".join([*(span.partition(":")[0] for span in spans), "-"]) + "}"
    settings = _settings_from_script(request, script, runner)
    with suppress(ValueError, AttributeError):  # Stryker itself could not read them either
        project_settings = json.loads(request.settings(*_SETTINGS_FILES))
        settings |= {key: value for key, value in project_settings.items() if key in _PROJECT_SETTINGS_KEPT}
    if runner == _COMMAND_RUNNER:
        run_once_options = "--run --bail=1" if script.tool == "vitest" else ""
        settings["commandRunner"] = {"command": f"{script.start} {run_once_options} {script.arguments}"}
        settings["testRunnerNodeArgs"] = []
    plugins = [] if runner == _COMMAND_RUNNER else [f"@stryker-mutator/{runner}-runner"]
    return settings | {
        "mutate": spans,
        "testRunner": runner,
        "plugins": [*plugins, str(workspace.tools / "greenproof_stryker.mjs")],
        "reporters": ["greenproof"],
        "inPlace": True,  # this is a copy already
        "tempDirName": str(workspace.out / "stryker"),
        "disableTypeChecks": mutated_files,
        "allowEmpty": True,
        "concurrency": request.jobs,
        "timeoutMS": 20_000,
        "timeoutFactor": 4,
        "dryRunTimeoutMinutes": workspace.setting.config.limits.suite_seconds / 60,
    }
