"""Follows the event files that inside/greenproof_plugin.py writes, and builds a run from them.

Each line is a JSON list, such as `["start", 3]`: the fourth test of the plan has begun. A hit is a number
that stands for one statement that ran. From the hits comes `run.reach`, the record of which tests ran which
statements. It also holds what cannot be pinned on one test, and the tests that need care:

    shared     statements that any test may depend on: they ran outside a test, or their effect lasts
    early      those of them that ran before any test
    opaque     tests that ran code which tracing does not see
    exclusive  tests that used a socket or a database
"""

import json
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from greenproof.ecosystems.runner import Place, Result, Run, TestId
from greenproof.model.errors import CannotCheck
from greenproof.model.record import Outcome
from greenproof.system import scratch

# A hit is the file's number times this, plus the line, as inside/greenproof_trace.py makes it.
_HITS_PER_FILE = 10_000_000
_MAX_EVENT_BYTES = 2**30
_DESELECTED = Result(Outcome.DESELECTED)


def read_id(fields: Sequence[Any]) -> TestId:
    path, name, parameters = fields
    return TestId(str(path), tuple(map(str, name)), str(parameters))


def _planned_test(test: Sequence[Any], origin: Sequence[Any] | None, row: str) -> tuple[TestId, Result]:
    """A test, with what is known of its result before it runs."""
    written_at = (origin[0], tuple(origin[1])) if origin else None
    return read_id(test), Result(Outcome.MISSING, origin=written_at, row=row)


@dataclass
class _Stream:
    """One pytest process; xdist makes several."""

    offset: int = 0
    plan: list[tuple[TestId, Result]] = field(default_factory=list)
    running: int | None = None  # its place in the plan
    since: float = 0.0  # when that test started
    children: list[int] = field(default_factory=list)  # the hits of the running test's subprocesses


class Events:
    """Each `read` adds the new events in `folder` to `run`. `traced` lists the files that hits refer to."""

    def __init__(self, folder: Path, run: Run, traced: Sequence[str]) -> None:
        self._folder = folder
        self._run = run
        self._traced = traced
        self._streams: dict[str, _Stream] = {}
        self._places: dict[int, Place] = {}
        self.last_seen = time.monotonic()
        self.done = 0
        self.planned: list[TestId] | None = None
        self.finished = False
        self.foreign: dict[str, str] = {}  # changed modules that were imported from outside the copy

    def running(self, longer_than_seconds: float = -1) -> list[tuple[TestId, Result]]:
        """Tests that started and have not ended."""
        now = time.monotonic()
        return [
            stream.plan[stream.running]
            for stream in self._streams.values()
            if stream.running is not None and now - stream.since > longer_than_seconds
        ]

    def read(self) -> None:
        for path in sorted(self._folder.glob("events*")):
            stream = self._streams.setdefault(path.name, _Stream())
            file = scratch.open_result(path)
            if file is None:
                continue
            with file:
                file.seek(stream.offset)
                while (line := file.readline(_MAX_EVENT_BYTES)).endswith(b"\n"):
                    stream.offset += len(line)
                    self.last_seen = time.monotonic()
                    try:
                        self._take(stream, json.loads(line))
                    except (ValueError, TypeError, LookupError, RecursionError) as error:
                        raise CannotCheck("something in the run wrote over greenproof's results") from error

    def _take(self, stream: _Stream, event: list[Any]) -> None:
        results = self._run.results
        match event:
            case ["plan", entries]:
                stream.plan = [_planned_test(*entry) for entry in entries]
                self.planned = [test for test, _ in stream.plan]
            case ["listed"]:  # the tests were only to be listed, so none will run
                results.update(stream.plan)
            case ["deselected", tests]:
                results.update(dict.fromkeys(map(read_id, tests), _DESELECTED))
            case ["load", test, skipped, str(message)]:  # a file or class was skipped, or did not load
                results[read_id(test)] = Result(Outcome.SKIPPED if skipped else Outcome.DID_NOT_LOAD, message)
            case ["start", int(number)]:
                stream.running = range(len(stream.plan))[number]  # raises if the plan has no such test
                stream.since = self.last_seen
            case ["end", int(number), outcome, seconds, str(message), frames, forced, hits]:
                test, planned = stream.plan[number]
                results[test] = replace(
                    planned,
                    outcome=Outcome(outcome),
                    message=message,
                    seconds=float(seconds),
                    frames=tuple((str(path), int(line)) for path, line in frames),
                    forced=bool(forced),  # it raised, and was still reported as passed
                )
                self._note_hits_of_test(test, {*hits, *stream.children})
                stream.running, stream.children = None, []
                self.done += 1
            case ["child", hits] if stream.running is not None:
                stream.children += hits
            case ["early" | "shared" | "child" as when, hits]:
                self._note_shared_hits(hits, before_any_test=when == "early" or not stream.plan)
            case ["finish", foreign, str(dependencies), missed_code, used_database, lasting_hits]:
                self.finished = True
                self.foreign.update(foreign)
                # Each process sends a digest of its libraries. `max` picks the same one in any order.
                self._run.dependencies = max(dependencies, self._run.dependencies)
                self._run.reach.shared.update(map(self._place, lasting_hits))
                planned_tests = [test for test, _ in stream.plan]
                if missed_code:
                    self._run.reach.opaque.update(planned_tests)
                if used_database:
                    self._run.reach.exclusive.update(planned_tests)

    def _note_hits_of_test(self, test: TestId, hits: set[int]) -> None:
        """A positive hit is a statement. Zero stands for untraced code, and a negative one for a socket."""
        reach = self._run.reach
        for hit in hits:
            if hit > 0:
                reach.tests.setdefault(self._place(hit), []).append(test)
            elif hit == 0:
                reach.opaque.add(test)
            else:
                reach.exclusive.add(test)

    def _note_shared_hits(self, hits: list[int], *, before_any_test: bool) -> None:
        """Notes statements that ran outside any one test."""
        places = [self._place(hit) for hit in hits if hit > 0]
        self._run.reach.shared.update(places)
        if before_any_test:
            self._run.reach.early.update(places)

    def _place(self, hit: int) -> Place:
        if hit not in self._places:
            self._places[hit] = (self._traced[hit // _HITS_PER_FILE], hit % _HITS_PER_FILE)
        return self._places[hit]
