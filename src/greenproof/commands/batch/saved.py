"""Keeps answers as they come, so that a killed run resumes and a repeated one does only what is new."""

import hashlib
import sqlite3
import sys
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import msgspec

from greenproof.commands.batch import clones, surroundings, tasks
from greenproof.commands.batch.tasks import Answer, Task
from greenproof.model.record import Status, fingerprint
from greenproof.system.places import cache_folder

_DAYS_KEPT = 90
_BUSY_SECONDS = 30
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, saved REAL NOT NULL, answer BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS by_age ON answers (saved);
"""


class Saved:
    """A store that cannot be used only costs time; `fault` then says why."""

    def __init__(self, scheduler: str | None = None) -> None:
        self.path = cache_folder() / "results-1.sqlite"
        self.fault: str | None = None
        self._database: sqlite3.Connection | None = None
        self._scheduler = scheduler  # a cluster has packages of its own
        self._surroundings: dict[tuple[str | None, ...], str | None] = {}
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            self.path.touch(0o600)
            self._database = sqlite3.connect(self.path, timeout=_BUSY_SECONDS, isolation_level=None)
            self._database.executescript(_SCHEMA)
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
        self._execute("DELETE FROM answers WHERE saved < ?", time.time() - _DAYS_KEPT * 86400)

    def _give_up(self, error: Exception) -> None:
        self.fault = f"Results are not being saved, since {self.path} cannot be used: {error}"
        self.close()

    def close(self) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def _execute(self, statement: str, *values: object) -> tuple[bytes] | None:
        row: tuple[bytes] | None = None
        try:
            row = self._database.execute(statement, values).fetchone() if self._database else None
        except sqlite3.Error as error:
            self._give_up(error)
        return row

    def _key(self, task: Task) -> str | None:
        """All that the task's answer depends on, as it stood when first asked. None if that is unknown."""
        method = task.method
        options = replace(method.options, jobs=1, cache=True)
        inputs = [tasks.build(), _parsers(), clones.without_secrets(task.repository)]
        inputs += map(str, (task.base, task.head, task.tip, hashlib.sha256(task.patch).hexdigest()))
        inputs.append(repr(replace(method, options=options)))
        if method.runs_code:
            place = _place_of(task)
            if place not in self._surroundings:
                self._surroundings[place] = surroundings.digest(task)
            if self._surroundings[place] is None:
                return None
            inputs.append(repr((self._surroundings[place], self._scheduler)))
        return fingerprint(*inputs)

    def get(self, task: Task) -> bytes | None:
        """Ask before the task is done, even if no saved answer is wanted. A damaged answer is none."""
        key = self._key(task)
        if key is None or not task.method.options.cache:
            return None
        row = self._execute("SELECT CAST(answer AS BLOB) FROM answers WHERE key = ?", key)
        try:
            return tasks.encoded(tasks.decoded(row[0])) if row else None
        except (msgspec.DecodeError, ValueError, TypeError, RecursionError):
            return None

    def put(self, task: Task, data: bytes) -> None:
        key = self._key(task)
        if key and self._lasts(task, tasks.decoded(data)):
            self._execute("REPLACE INTO answers VALUES (?, ?, ?)", key, time.time(), data)

    def _lasts(self, task: Task, answer: Answer) -> bool:
        """What could not run may run next time, and a suite that we cannot see may have changed."""
        record = answer.record
        unrun = any(check.required and check.status is Status.INCONCLUSIVE for check in record.checks)
        if answer.error or (record.change.files and unrun):
            return False
        if record.holdout and not surroundings.suite_digest(task.method.options.holdout.suite):
            return False
        # If a file was rebuilt meanwhile, nobody knows which version the tests met.
        return not task.method.runs_code or surroundings.digest(task) == self._surroundings[_place_of(task)]


def _place_of(task: Task) -> tuple[str | None, ...]:
    """Tasks of one batch that agree in these have the same surroundings."""
    options = task.method.options
    return task.repository, task.base, task.head, options.python, options.holdout.suite


@cache
def _parsers() -> str:
    """The versions of the grammars, and of the Python that settles what they cannot parse."""
    import tree_sitter

    installed = Path(tree_sitter.__file__).parent.parent.glob("tree_sitter*-info")
    return repr([sys.version, *sorted(folder.name for folder in installed)])
