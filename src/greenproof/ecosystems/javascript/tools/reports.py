"""A tool's results, in the form of Jest's JSON report, which Vitest and our own reporters write too."""

import json

import msgspec

from greenproof.model.errors import Unreadable


class CaseReport(msgspec.Struct, rename="camel"):
    ancestor_titles: list[str]  # of the `describe` blocks around it
    title: str
    status: str  # "passed" or "failed"; any other means that it did not run
    failure_messages: list[str] | None = None
    duration: float | None = None  # in milliseconds


class FileReport(msgspec.Struct, rename="camel"):
    name: str  # its path, absolute or from the project's folder
    status: str  # "failed" with no failed case means that the file did not load, or a hook failed
    assertion_results: list[CaseReport]
    message: str | None = None


class _Report(msgspec.Struct, rename="camel"):
    test_results: list[FileReport]


def read_json_report(data: bytes) -> list[FileReport]:
    """Raises `Unreadable`."""
    try:
        # A title may hold half of a surrogate pair, which only the standard decoder accepts.
        return msgspec.convert(json.loads(data), _Report).test_results
    except (ValueError, msgspec.ValidationError) as error:
        raise Unreadable(str(error)) from None
