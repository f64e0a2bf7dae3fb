"""Held-out suites as data: naming, fetching, sealing and splitting them. Nothing here runs a test.

A held-out suite is a set of tests that the author of a change never sees. To seal it is to encrypt it into
one file, which can then be committed.
"""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from greenproof.inputs.sources import StrPath
from greenproof.model.errors import UsageError
from greenproof.system.destinations import refuse_stray_links

MAX_SUITE_BYTES = 256 * 2**20
MAX_SUITE_FILES = 50_000


@dataclass(frozen=True)
class Request:
    """What the user said about a held-out suite, beside the policy. Paths are as they were typed."""

    suite: str | None = None  # --holdout: a folder, a sealed file or a git URL
    key: str | None = None  # --holdout-key: the file with the key that opens a sealed suite
    detail: str | None = None  # --holdout-detail: the file to write the tests' results to
    claims: tuple[str, ...] = ()  # --claim: the features that must be complete

    @classmethod
    def of(
        cls, suite: StrPath | None, key: StrPath | None, detail: StrPath | None, claims: Collection[str]
    ) -> Self:
        paths = [None if path is None else os.fspath(path) for path in (suite, key, detail)]
        if "" in paths:
            raise UsageError(
                "--holdout, --holdout-key or --holdout-detail is empty",
                hint="If it comes from a variable, check that it is set.",
            )
        suite_path, key_path, detail_path = paths
        if detail_path:
            refuse_stray_links(Path(detail_path).expanduser().parent)
        return cls(suite_path, key_path, detail_path, tuple(claims))

    @property
    def asked(self) -> bool:
        return bool(self.suite or self.key or self.detail or self.claims)
