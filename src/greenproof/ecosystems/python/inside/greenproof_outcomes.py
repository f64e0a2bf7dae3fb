"""Reads from pytest's reports how a test ended, and why."""

from __future__ import annotations

import os
from typing import Any
from unittest import SkipTest

import pytest
from greenproof_job import ROOT, relative

_MOST_CHARACTERS = 2000
_MOST_LINES = 8
_MOST_FRAMES = 10


def outcome_of(reports: list[Any], escaped: Any) -> tuple[str, str]:
    """How one test ended, and its message, from the reports of its set-up, call and teardown.

    `escaped` is the `sys.exc_info()` of an exception that got past pytest, or None.
    """
    if escaped:
        return "crashed", f"it ended the session with {escaped[1]!r}"
    for report in reports:
        if report.failed:
            return "failed", message_of(report)
    for report in reports:
        is_subtest = hasattr(report, "context")  # whose skip does not skip the test
        if report.skipped and not is_subtest:
            return "skipped", message_of(report)
    if any(report.when == "call" for report in reports):
        return "passed", ""
    return "missing", ""


def project_frames(traceback: Any) -> list[tuple[str, int]]:
    """The file and line of the innermost frames that are in the project."""
    frames = []
    while traceback is not None:
        path = relative(traceback.tb_frame.f_code.co_filename)
        if not os.path.isabs(path):
            frames.append((path, traceback.tb_lineno))
        traceback = traceback.tb_next
    return frames[-_MOST_FRAMES:]


def is_failure(error: BaseException | None) -> bool:
    skips = (pytest.skip.Exception, pytest.xfail.Exception, SkipTest)
    return error is not None and not isinstance(error, skips)


def message_of(report: Any) -> str:
    """Why a test failed or was skipped, or why a file did not load."""
    if hasattr(report, "wasxfail"):
        return f"expected to fail: {report.wasxfail}".rstrip(": ")
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[2])
    crash = getattr(report.longrepr, "reprcrash", None)
    if crash is not None:
        return str(crash.message)[:_MOST_CHARACTERS].replace(ROOT + os.sep, "")
    lines = str(report.longrepr).splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return "\n".join(errors or lines[-_MOST_LINES:])[-_MOST_CHARACTERS:].replace(ROOT + os.sep, "")
