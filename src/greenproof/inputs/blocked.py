"""The author's report that the task cannot be done: its file, and finding it in a change.

An agent that cannot make a test pass honestly can say so, instead of cheating:

    reason = "The payment API has been withdrawn."

    [[tests]]
    test = "tests/test_pay.py::test_refund"
    reason = "It needs that API."
"""

from typing import Literal

import msgspec

from greenproof.model.change import Blob, Change
from greenproof.model.errors import Unreadable

BLOCKED_FILE = ".greenproof/blocked.toml"


class Claim(msgspec.Struct, frozen=True):
    test: str
    reason: str


class Report(msgspec.Struct, frozen=True):
    """`reason` is about the task as a whole; each claim is about one test."""

    schema: Literal[1] = 1
    reason: str = ""
    tests: tuple[Claim, ...] = ()


def parse(blob: Blob) -> Report:
    import tomllib

    try:
        report = msgspec.convert(tomllib.loads(blob.text()), Report)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError, RecursionError) as error:
        raise Unreadable(str(error)) from None
    if not (report.reason or report.tests):
        raise Unreadable("it gives no reason")
    return report


def report_in(change: Change) -> Report | None:
    """None unless this change made the report. Raises `Unreadable`."""
    blob = change.head.get(BLOCKED_FILE)
    return parse(blob) if blob and blob != change.base.get(BLOCKED_FILE) else None


def names(name: str, test_id: str) -> bool:
    """Whether a name in the report means this test.

    `test_refund` and `test_pay.py::test_refund` both name `tests/test_pay.py::test_refund[eur]`. The name
    of a file or a class alone names no test.
    """
    wanted = "/" + name.strip().removeprefix("./").replace("::", "/")
    full = "/" + test_id.replace("::", "/")
    return full.endswith(wanted) or f"{wanted}[" in full
