"""Rust: cargo-mutants lists the faults. They run here, in a fair order and on the suite's warm build."""

import posixpath
import re
import shutil
from collections import Counter
from pathlib import Path

import msgspec

from greenproof.checks.mutation.backends.model import Order, Verdicts
from greenproof.checks.mutation.backends.rebuilding import Rebuilder
from greenproof.checks.mutation.backends.schema import Location, words
from greenproof.checks.mutation.backends.streaming import output_of
from greenproof.ecosystems.rust.cargo import Cargo
from greenproof.ecosystems.toolchain import Command
from greenproof.model.errors import CannotCheck
from greenproof.syntax.model import EMPTY_FUNCTION, Mutant

_WHOLE_BODY = "FnValue"


class _Listed(msgspec.Struct):
    file: str
    genre: str
    replacement: str
    span: Location


def judge(order: Order) -> Verdicts:
    project = order.project
    cargo, workspace = project.runner, project.workspace
    assert isinstance(cargo, Cargo)
    if not order.has_code():
        return Verdicts()
    env = {**cargo.variables(workspace), "CARGO_NET_OFFLINE": "true"}
    if not (shutil.which("cargo-mutants") or Path(env["CARGO_HOME"], "bin", "cargo-mutants").exists()):
        raise CannotCheck(
            "cargo-mutants is not installed", hint="Run `cargo install --locked cargo-mutants`."
        )
    settings = workspace.tools / "mutants.toml"
    settings.write_text(order.settings(".cargo/mutants.toml"), encoding="utf-8")
    argv = ["cargo", "mutants", "--list", "--json", "--workspace", f"--config={settings}"]
    for path in order.lines:
        argv.append("--file=" + re.sub(r"[][*?{}]", "?", posixpath.relpath(path, project.root or ".")))
    with workspace.prepared(order.tree("mutants::skip")):
        listing = output_of(workspace, Command(argv, env))
    try:
        listed = msgspec.json.decode(listing or "[]", type=list[_Listed])
    except msgspec.DecodeError as error:
        raise CannotCheck(f"cargo-mutants' list cannot be read: {error}") from None
    bodies = Counter((entry.file, entry.span) for entry in listed if entry.genre == _WHOLE_BODY)
    mutants = []
    for entry in listed:
        path, whole = posixpath.join(project.root, entry.file), entry.genre == _WHOLE_BODY
        last = entry.span.end.line if whole else entry.span.start.line
        if not order.lines.get(path, frozenset()).isdisjoint(range(entry.span.start.line, last + 1)):
            # Where there are several values, the one that survives may be the only right one.
            emptied = whole and bodies[entry.file, entry.span] == 1
            operator = EMPTY_FUNCTION if emptied else "return-value" if whole else words(entry.genre)
            mutants.append(_mutant(order, path, entry, operator))
    return Rebuilder(order).judge(mutants)


def _mutant(order: Order, path: str, entry: _Listed, operator: str) -> Mutant:
    span = entry.span.numbers
    function = order.faults(path).function_at(span[0])
    original = order.text(path).between(*span)
    return Mutant(
        path, *span, operator, original, entry.replacement, span[0], function.name if function else ""
    )
