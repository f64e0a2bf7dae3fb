"""Runs a mutation tool that writes each verdict as it comes, so that it can be stopped at the budget."""

import json
import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from greenproof.checks.mutation.backends.model import Order, Verdicts
from greenproof.checks.mutation.backends.schema import Entry, read
from greenproof.checks.mutation.budget import Budget, OverLimit
from greenproof.ecosystems.runner import MAX_REPORT_BYTES
from greenproof.ecosystems.toolchain import Command, first_error
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.errors import CannotCheck
from greenproof.model.text import clip
from greenproof.system import scratch

_WAITING = "Pending"


class Stream(NamedTuple):
    entries: list[Entry]
    code: int | None  # None if it was stopped
    output: str

    def verdicts(self, order: Order, tool: str, error: str) -> Verdicts:
        """`error` finds the tool's reason for failing in its output."""
        said = re.search(error, self.output, re.MULTILINE)
        failure = f"{tool} stopped: {clip(said[1], 300) if said else first_error(self.output)}"
        if self.code is None and not self.entries:
            raise OverLimit(f"{tool} did not get ready in limits.suite_seconds")
        if self.code and not self.entries:
            raise CannotCheck(failure)
        verdicts = read(order, self.entries)
        verdicts.gaps += [failure] * bool(self.code)
        return verdicts


def output_of(workspace: Workspace, command: Command) -> str:
    """What a quick command writes to its standard output."""
    file, limit = workspace.out / "output", time.monotonic() + workspace.setting.config.limits.suite_seconds
    with workspace.start(["sh", "-c", '"$@" >"$0"', str(file), *command.argv], command.env) as child:
        if workspace.watch(child, lambda: time.monotonic() > limit) != 0:
            raise CannotCheck(f"`{' '.join(command.argv[:2])}` failed: {first_error(child.output())}")
    return contents(file).decode(errors="replace")


def contents(path: Path) -> bytes:
    """Of a file that a run wrote, if it did."""
    if (file := scratch.open_result(path)) is None:
        return b""
    with file:
        return file.read(MAX_REPORT_BYTES)


def stream(order: Order, workspace: Workspace, command: Command, paths: Collection[str]) -> Stream:
    """The tool reads its lines from the file GREENPROOF_LINES, and appends entries to GREENPROOF_MUTANTS."""
    wanted, events = workspace.tools / "lines.tsv", workspace.out / "mutants.jsonl"
    rows = (f"{order.turn(p)}\t{','.join(map(str, order.lines[p]))}\t{json.dumps(p)[1:-1]}" for p in paths)
    wanted.write_text("\n".join(rows))
    scratch.remove(events)
    watcher = _Watcher(order, events, paths)
    env = {**command.env, "GREENPROOF_LINES": str(wanted), "GREENPROOF_MUTANTS": str(events)}
    order.context.progress("Preparing mutants", 0, None)
    with workspace.start(command.argv, env) as child:
        code = workspace.watch(child, watcher.enough)
        output = child.output(MAX_REPORT_BYTES)
    watcher.enough()
    return Stream(watcher.entries, code, output)


class _Watcher:
    def __init__(self, order: Order, events: Path, paths: Collection[str]) -> None:
        self.entries: list[Entry] = []
        self._budget: Budget | None = None
        self._order = order
        self._events = events
        self._share = len(paths) / len(order.lines)
        self._decides = not order.with_baseline.isdisjoint(paths)
        self._read = self._planned = self._done = 0
        self._limit = time.monotonic() + order.context.config.limits.suite_seconds

    def enough(self) -> bool:
        """The budget starts with the plan. Past it, one more verdict is awaited: the slow ones survive."""
        fresh = self._fresh()
        if fresh:
            self.entries += fresh
            self._planned += sum(entry.status == _WAITING for entry in fresh)
            self._done += sum(entry.status != _WAITING for entry in fresh)
            self._order.context.progress("Trying mutants", self._done, max(self._done, self._planned))
            self._budget = self._budget or self._order.budget(share=self._share)
        if self._budget is None or self._decides:
            return time.monotonic() > self._limit
        if self._done >= self._planned:  # it is about to end by itself
            return self._budget.left(1.5) < -30
        tried = any(entry.status not in (_WAITING, "NoCoverage") for entry in fresh)
        return self._budget.left(1.5) < -5 or (tried and self._budget.left() < 0)

    def _fresh(self) -> list[Entry]:
        if (file := scratch.open_result(self._events)) is None:
            return []
        with file:
            file.seek(self._read)
            data = file.read(max(0, MAX_REPORT_BYTES - self._read))
        whole = data[: data.rfind(b"\n") + 1]
        self._read += len(whole)
        fresh = []
        for line in whole.splitlines():
            with suppress(msgspec.DecodeError, UnicodeError):  # its mutant then counts as left out
                fresh.append(msgspec.json.decode(line, type=Entry))
        return fresh
