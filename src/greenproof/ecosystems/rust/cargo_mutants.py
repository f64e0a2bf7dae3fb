"""Asks cargo-mutants which faults (mutants) it would put into the requested lines.

It only lists them. greenproof runs them itself, in a fair order, and reuses what the suite's run compiled.
"""

import posixpath
import re
import shutil
from collections import Counter
from pathlib import Path

import msgspec

from greenproof.ecosystems.mutation_tools import MutationTool, NotInstalled, Request, ToolKind
from greenproof.ecosystems.mutation_tools.schema import Location, words
from greenproof.ecosystems.mutation_tools.streaming import output_of
from greenproof.ecosystems.runner import Runner
from greenproof.ecosystems.rust.cargo import Cargo
from greenproof.ecosystems.toolchain import Command
from greenproof.ecosystems.variants import Verdicts
from greenproof.model.change import Tree
from greenproof.model.errors import CannotCheck
from greenproof.syntax.mutant import EMPTY_FUNCTION, Mutant

_WHOLE_BODY = "FnValue"  # the genre of a fault that replaces a function's body with one value


class _ListedFault(msgspec.Struct):
    file: str
    genre: str
    replacement: str
    span: Location


def cargo_mutants_for(runner: Runner, tree: Tree, root: str) -> MutationTool | None:
    return MutationTool("cargo-mutants", ToolKind.LISTS, _list_faults) if isinstance(runner, Cargo) else None


def _list_faults(request: Request) -> Verdicts:
    listed = _listing(request)
    values_for_body = Counter((entry.file, entry.span) for entry in listed if entry.genre == _WHOLE_BODY)
    mutants = []
    for entry in listed:
        path = posixpath.join(request.root, entry.file)
        first = last = entry.span.start.line
        operator = words(entry.genre)
        if entry.genre == _WHOLE_BODY:
            last = entry.span.end.line
            # Where there are several values, the one that survives may be the only right one.
            operator = EMPTY_FUNCTION if values_for_body[entry.file, entry.span] == 1 else "return-value"
        if not request.lines.get(path, frozenset()).isdisjoint(range(first, last + 1)):
            mutants.append(_mutant(request, path, entry, operator))
    return Verdicts(mutants)


def _listing(request: Request) -> list[_ListedFault]:
    cargo, workspace = request.runner, request.workspace
    assert isinstance(cargo, Cargo)
    variables = {**cargo.variables(workspace), "CARGO_NET_OFFLINE": "true"}
    if not (shutil.which("cargo-mutants") or Path(variables["CARGO_HOME"], "bin", "cargo-mutants").exists()):
        hint = "Run `cargo install --locked cargo-mutants`."
        raise NotInstalled("cargo-mutants is not installed", hint=hint)
    settings = workspace.tools / "mutants.toml"
    settings.write_text(request.settings(".cargo/mutants.toml"), encoding="utf-8")
    argv = ["cargo", "mutants", "--list", "--json", "--workspace", f"--config={settings}"]
    for path in request.lines:  # it takes patterns, in which `?` stands for any character
        argv.append("--file=" + re.sub(r"[][*?{}]", "?", request.relative(path)))
    with workspace.prepared(request.tree_without("mutants::skip")):
        listing = output_of(workspace, Command(argv, variables))
    try:
        return msgspec.json.decode(listing or "[]", type=list[_ListedFault])
    except msgspec.DecodeError as error:
        raise CannotCheck(f"cargo-mutants' list cannot be read: {error}") from None


def _mutant(request: Request, path: str, entry: _ListedFault, operator: str) -> Mutant:
    line, span = entry.span.start.line, entry.span.numbers
    function = request.faults(path).function_at(line)
    original = request.text(path).between(*span)
    return Mutant(path, *span, operator, original, entry.replacement, line, function.name if function else "")
