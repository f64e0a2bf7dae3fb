"""Writes and withdraws the author's blocked report.

That is a committed file in which the author says that a task, or certain tests, cannot honestly be done or
made to pass. It is the way out for an agent that would otherwise cheat.
"""

from collections.abc import Sequence
from pathlib import Path

import msgspec
import tomli_w

from greenproof.commands.repository_files import write_inside
from greenproof.inputs.blocked import BLOCKED_FILE, Claim, Report, parse
from greenproof.inputs.sources import disk
from greenproof.model.errors import Unreadable, UsageError
from greenproof.system.git import Repository

_HEADER = "# Written by `greenproof blocked`. While it holds, the verdict is `blocked`.\n"


def declare(repository: Repository, tests: Sequence[str], reason: str) -> None:
    """Adds to what this change has already declared."""
    if not reason.strip() or not all(test.strip() for test in tests):
        raise UsageError("--reason or --test is empty", hint="Say what contradicts what, and where.")
    reason = reason.strip().encode(errors="replace").decode()
    for test in tests:
        if "::" not in test and Path(test).exists():
            raise UsageError(f"{test} is a file or folder, not a test", hint=f"Name one, as in {test}::NAME.")
    earlier = _earlier(repository)
    new_claims = [Claim(test.strip(), reason) for test in tests]
    claims = {claim.test: claim for claim in (*earlier.tests, *new_claims)}
    reason_for_whole_task = earlier.reason if tests else reason
    report = Report(1, reason_for_whole_task, tuple(claims.values()))
    document = {key: value for key, value in msgspec.to_builtins(report).items() if value}
    write_inside(repository.root, BLOCKED_FILE, _HEADER + tomli_w.dumps(document, multiline_strings=True))


def withdraw(repository: Repository) -> bool:
    """Returns whether a report was removed. One whose folder is a link is left alone."""
    path = repository.root / BLOCKED_FILE
    if not path.is_file() or path.parent.resolve() != path.parent:
        return False
    path.unlink()
    return True


def _earlier(repository: Repository) -> Report:
    blob = disk.read_file(repository.root / BLOCKED_FILE)
    try:
        return parse(blob) if blob else Report()
    except Unreadable as error:
        hint = "Correct it, or withdraw it with `greenproof blocked --clear`."
        raise UsageError(f"{BLOCKED_FILE} cannot be read: {error.message}", hint=hint) from None
