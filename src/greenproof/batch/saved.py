"""Keeps answers as they come, so that a killed run resumes and a repeated one does only what is new."""

import hashlib
import os
import shutil
import sqlite3
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from greenproof.batch import clones, tasks
from greenproof.batch.tasks import Answer, Task
from greenproof.places import cache_folder
from greenproof.record import Status, fingerprint
from greenproof.sources import disk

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

    def __init__(self) -> None:
        self.path = cache_folder() / "results-1.sqlite"
        self.fault: str | None = None
        self._database: sqlite3.Connection | None = None
        self._environment = cache(_environment)
        self._suite = cache(_suite)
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

    def get(self, task: Task) -> bytes | None:
        row = self._execute("SELECT answer FROM answers WHERE key = ?", self._key(task))
        return row[0] if row else None

    def put(self, task: Task, data: bytes) -> None:
        if self._lasts(task, tasks.decoded(data)):
            self._execute("REPLACE INTO answers VALUES (?, ?, ?)", self._key(task), time.time(), data)

    def _lasts(self, task: Task, answer: Answer) -> bool:
        """What could not run may run next time, and a suite that we cannot see may have changed."""
        record = answer.record
        ran = (check for check in record.checks if check.required and check.name != "rules")
        unseen_suite = record.holdout and not self._suite(task.method.options.holdout.suite)
        unrun = record.change.files and any(check.status is Status.INCONCLUSIVE for check in ran)
        return not (answer.error or unseen_suite or unrun)

    def _key(self, task: Task) -> str:
        method, options = task.method, task.method.options
        inputs = [tasks.build(), clones.without_secrets(task.repository), task.base, task.head, task.tip]
        inputs += [hashlib.sha256(task.patch).hexdigest(), repr((method.only, method.skip, method.policy))]
        inputs += [options.ticket, repr(options.must_pass), repr(sorted(options.review.items()))]
        if method.runs_code:
            inputs += [repr((options.python, options.budget_seconds, options.holdout, options.sandbox))]
            inputs += [self._environment(task.repository, options.python), self._suite(options.holdout.suite)]
        return fingerprint(*map(str, inputs))


def _environment(repository: str, python: str | None) -> str:
    """When packages last came or went, in each environment that a run might choose."""
    programs = filter(None, map(shutil.which, [python or "python", "python3"]))
    places = [Path(program).parent.parent for program in programs]
    places += map(Path, filter(None, [python, *map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))]))
    places += (Path(repository, name) for name in (".venv", "venv", "env", ".env"))
    folders = [Path(repository, "node_modules")]
    for pattern in ("lib/*/site-packages", "Lib/site-packages"):
        folders += (folder for place in places for folder in sorted(place.glob(pattern)))
    return repr([(str(folder), folder.stat().st_mtime_ns) for folder in folders if folder.is_dir()])


def _suite(place: str | None) -> str | None:
    """A digest of a held-out suite, if it is a file or a folder here."""
    with suppress(OSError):
        if place and os.path.isdir(place):
            return fingerprint(*(path + blob.oid for path, blob in disk.read_folder(Path(place))[0].items()))
        if place and (blob := disk.read_file(Path(place).resolve())):
            return blob.oid
    return None
