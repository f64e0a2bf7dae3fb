"""Runs a mutation tool that writes each verdict as it comes, so that it can be stopped at the budget.

The tool first writes its *plan*: a pending entry for each mutant (a deliberate fault) that it means to try.
Then it writes another entry as each is caught or survives. The *budget* is the seconds allowed for trying
them.
"""

import json
import re
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from greenproof.ecosystems.mutation_tools import OverLimit, Request
from greenproof.ecosystems.mutation_tools.schema import Entry
from greenproof.ecosystems.runner import MAX_REPORT_BYTES
from greenproof.ecosystems.toolchain import Command, first_error
from greenproof.ecosystems.workspace import Workspace
from greenproof.model.errors import CannotCheck
from greenproof.model.text import clip
from greenproof.system import scratch

_PENDING = "Pending"
_OVERRUN = 1.5  # times the budget, after which a verdict that is under way is given up
_GRACE_SECONDS = 5  # more, so that a tiny budget still leaves time for a verdict
_SECONDS_TO_END = 30  # more, for a tool that has given every verdict


class Stream(NamedTuple):
    """What a tool wrote before it ended or was stopped."""

    entries: list[Entry]
    code: int | None  # None if it was stopped
    output: str

    def gaps(self, tool: str, error: re.Pattern[str]) -> list[str]:
        """Says so if the tool failed part of the way. Raises `CannotCheck` if it failed with no entry.

        The first group of `error` is the tool's reason for failing, in its output.
        """
        if self.code is None and not self.entries:
            raise OverLimit(f"{tool} did not get ready in limits.suite_seconds")
        if not self.code:
            return []
        reason = error.search(self.output)
        failure = f"{tool} stopped: {clip(reason[1], 300) if reason else first_error(self.output)}"
        if not self.entries:
            raise CannotCheck(failure)
        return [failure]


def output_of(workspace: Workspace, command: Command) -> str:
    """What a quick command writes to its standard output."""
    file = workspace.out / "output"
    deadline = time.monotonic() + workspace.setting.config.limits.suite_seconds
    with workspace.start(["sh", "-c", '"$@" >"$0"', str(file), *command.argv], command.env) as child:
        if workspace.watch(child, lambda: time.monotonic() > deadline) != 0:
            raise CannotCheck(f"`{' '.join(command.argv[:2])}` failed: {first_error(child.output())}")
    return contents(file).decode(errors="replace")


def contents(path: Path) -> bytes:
    """The content of a file that a run wrote; empty if it wrote none."""
    if (file := scratch.open_result(path)) is None:
        return b""
    with file:
        return file.read(MAX_REPORT_BYTES)


def stream(request: Request, command: Command, paths: Collection[str]) -> Stream:
    """Runs a tool on some of the request's files.

    The file named by GREENPROOF_LINES has a row for each: its turn, its lines and its path. Files with a
    lower turn are finished first. The tool appends entries to the file named by GREENPROOF_MUTANTS.
    """
    workspace = request.workspace
    lines_file, events = workspace.tools / "lines.tsv", workspace.out / "mutants.jsonl"
    rows = []
    for number, path in enumerate(paths):
        turn = number if request.file_by_file else 0
        rows.append(f"{turn}\t{','.join(map(str, request.lines[path]))}\t{json.dumps(path)[1:-1]}")
    lines_file.write_text("\n".join(rows))
    scratch.remove(events)
    watcher = _Watcher(request, events, share=len(paths) / len(request.lines))
    variables = {**command.env, "GREENPROOF_LINES": str(lines_file), "GREENPROOF_MUTANTS": str(events)}
    request.progress("Preparing mutants", 0, None)
    with workspace.start(command.argv, variables) as child:
        code = workspace.watch(child, watcher.should_stop)
        output = child.output(MAX_REPORT_BYTES)
    watcher.should_stop()  # it reads the last entries
    return Stream(watcher.entries, code, output)


class _Watcher:
    """Reads entries as the tool writes them, and says when to stop it."""

    def __init__(self, request: Request, events: Path, share: float) -> None:
        self.entries: list[Entry] = []
        self._request = request
        self._events = events
        self._share = share  # of the request's time
        self._sample_started: float | None = None
        self._bytes_read = self._planned = self._done = 0
        self._deadline = time.monotonic() + request.workspace.setting.config.limits.suite_seconds

    def should_stop(self) -> bool:
        """The budget starts with the plan. Past it, one more verdict is awaited: the slow ones survive."""
        fresh = self._read_new_entries()
        if fresh:
            self.entries += fresh
            self._planned += sum(entry.status == _PENDING for entry in fresh)
            self._done += sum(entry.status != _PENDING for entry in fresh)
            self._request.progress("Trying mutants", self._done, max(self._done, self._planned))
            self._sample_started = self._sample_started or time.monotonic()
        if self._sample_started is None or self._request.sample_seconds is None:
            return time.monotonic() > self._deadline
        allowed = self._request.sample_seconds * self._share
        spent = time.monotonic() - self._sample_started
        if self._done >= self._planned:
            return spent > _OVERRUN * allowed + _SECONDS_TO_END
        ran_a_mutant = any(entry.status not in (_PENDING, "NoCoverage") for entry in fresh)
        return spent > _OVERRUN * allowed + _GRACE_SECONDS or (ran_a_mutant and spent > allowed)

    def _read_new_entries(self) -> list[Entry]:
        if (file := scratch.open_result(self._events)) is None:
            return []
        with file:
            file.seek(self._bytes_read)
            data = file.read(max(0, MAX_REPORT_BYTES - self._bytes_read))
        whole = data[: data.rfind(b"\n") + 1]
        self._bytes_read += len(whole)
        fresh = []
        for line in whole.splitlines():
            with suppress(msgspec.DecodeError, UnicodeError):  # its mutant then counts as left out
                fresh.append(msgspec.json.decode(line, type=Entry))
        return fresh
