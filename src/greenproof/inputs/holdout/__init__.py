"""Held-out suites as data: naming, fetching, sealing and splitting them. Nothing here runs a test."""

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

    suite: str | None = None
    key: str | None = None
    detail: str | None = None
    claims: tuple[str, ...] = ()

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
        if paths[2]:
            refuse_stray_links(Path(paths[2]).expanduser().parent)
        return cls(paths[0], paths[1], paths[2], tuple(claims))

    @property
    def asked(self) -> bool:
        return bool(self.suite or self.key or self.detail or self.claims)
