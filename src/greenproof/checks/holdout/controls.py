"""Tests that must fail, run with a held-out suite to see whether the code under test forces passes.

Such a test is a "control". If one is reported as passed, something has tampered with the test runner.
"""

import posixpath
import secrets
from collections.abc import Collection

from greenproof.ecosystems.holdout import holdout_support_of
from greenproof.ecosystems.runner import TestId
from greenproof.ecosystems.toolchain import text_in
from greenproof.model.change import Blob, Tree


class Controls:
    """A suite's files, with controls added to them. `test in controls` tells a control from a real test."""

    def __init__(self, files: Tree, tests: Collection[str], *, wanted: bool) -> None:
        self.files = dict(files)
        self.paths: set[str] = set()  # the files that hold nothing but controls
        self._token = secrets.token_hex(4)  # in each control's name, so that the change cannot know it
        if wanted:
            self._add_file_after(max(tests))
            for number, path in enumerate(sorted(tests)):
                self._add_tests_to(path, name=f"{self._token}x{number}")

    def __contains__(self, test: TestId) -> bool:
        return test.path in self.paths or self._token in test.title

    def _add_file_after(self, last_test: str) -> None:
        """The file runs last, and so after whatever the suite makes the code do."""
        file = holdout_support_of(last_test).control_file(self._token)
        if file is not None:
            path = posixpath.join(posixpath.dirname(last_test), file.name)
            self.paths.add(path)
            self.files[path] = Blob.of(file.content)

    def _add_tests_to(self, path: str, name: str) -> None:
        support = holdout_support_of(path)
        tests = support.control_tests(text_in(self.files, path), name)
        if not tests:
            return
        data = self.files[path].read()
        position = support.control_position(data)
        if position:
            added = "\n".join(tests).encode()
            self.files[path] = Blob.of(b"\n".join([data[:position], added, data[position:]]))
