"""Follows the event files that inside/greenproof_plugin.py writes, and builds a run from them."""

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

_LINES = 10_000_000  # as in inside/greenproof_trace.py
_MAX_EVENT_BYTES = 2**30
_DESELECTED = Result(Outcome.DESELECTED)


def read_id(fields: Sequence[Any]) -> TestId:
    path, name, parameters = fields
    return TestId(str(path), tuple(map(str, name)), str(parameters))


@dataclass
class _Stream:
    """One pytest process; xdist makes several."""

    offset: int = 0
    plan: list[tuple[TestId, Result]] = field(default_factory=list)
    running: int | None = None
    since: float = 0.0
    children: list[int] = field(default_factory=list)


class Events:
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
        self.foreign: dict[str, str] = {}

    @property
    def began(self) -> bool:
        return any(stream.offset for stream in self._streams.values())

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
        results, reach = self._run.results, self._run.reach
        match event:
            case ["start", int(number)]:
                stream.running, stream.since = range(len(stream.plan))[number], self.last_seen
            case ["end", int(number), outcome, seconds, str(message), frames, forced, hits]:
                test, planned = stream.plan[number]
                places = tuple((str(path), int(line)) for path, line in frames)
                results[test] = Result(
                    Outcome(outcome),
                    message,
                    float(seconds),
                    planned.origin,
                    planned.row,
                    places,
                    bool(forced),
                )
                for hit in {*hits, *stream.children}:
                    if hit > 0:
                        reach.tests.setdefault(self._place(hit), []).append(test)
                    else:
                        (reach.exclusive if hit else reach.opaque).add(test)
                stream.running, stream.children = None, []
                self.done += 1
            case ["child", hits] if stream.running is not None:
                stream.children += hits
            case ["early" | "shared" | "child" as when, hits]:
                places = tuple(self._place(hit) for hit in hits if hit > 0)
                reach.shared.update(places)
                reach.early.update(places if when == "early" or not stream.plan else ())
            case ["plan", entries]:
                blank = Result(Outcome.MISSING)
                stream.plan = [
                    (read_id(test), replace(blank, origin=origin and (origin[0], tuple(origin[1])), row=row))
                    for test, origin, row in entries
                ]
                self.planned = [test for test, _ in stream.plan]
            case ["listed"]:
                results.update(stream.plan)
            case ["deselected", tests]:
                results.update(dict.fromkeys(map(read_id, tests), _DESELECTED))
            case ["load", test, skipped, str(message)]:
                results[read_id(test)] = Result(Outcome.SKIPPED if skipped else Outcome.DID_NOT_LOAD, message)
            case ["finish", foreign, str(dependencies), missed, database, lasting]:
                self.finished = True
                self.foreign.update(foreign)
                self._run.dependencies = max(dependencies, self._run.dependencies)
                reach.shared.update(self._place(hit) for hit in lasting)
                reach.opaque.update(test for test, _ in stream.plan if missed)
                reach.exclusive.update(test for test, _ in stream.plan if database)

    def _place(self, hit: int) -> Place:
        if hit not in self._places:
            self._places[hit] = (self._traced[hit // _LINES], hit % _LINES)
        return self._places[hit]
