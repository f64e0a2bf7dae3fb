"""Remembers verdicts between runs. Any change to the tree, the policy or a loaded library voids them."""

import contextlib
import json
import os
from pathlib import Path

import msgspec

from greenproof.execution.lab import Judgement
from greenproof.execution.project import ProjectRuns
from greenproof.model.baseline import BASELINE_FILE
from greenproof.model.record import MutantStatus, Side, fingerprint
from greenproof.model.version import __version__
from greenproof.syntax.model import Mutant
from greenproof.system import scratch
from greenproof.system.cache import cache_folder
from greenproof.system.sandbox import environment

_FILES_KEPT = 200


class VerdictCache:
    def __init__(self, project: ProjectRuns, wanted: bool) -> None:
        self._verdicts: dict[str, Judgement] = {}
        self._file: Path | None = None
        setting, head = project.setting, project.head
        # Without isolation, the code under test could write its own verdicts.
        if not (wanted and setting.sandbox.isolates and head.dependencies):
            return
        tree = project.tree(Side.HEAD, Side.HEAD)
        files = sorted(
            (path, b.kind.value, b.oid) for path, b in tree.items() if not path.endswith(BASELINE_FILE)
        )
        variables = sorted(environment(setting.config.sandbox).items())
        inputs = (
            __version__,
            project.root,
            files,
            setting.config,
            variables,
            head.dependencies,
            sorted(head.red),
        )
        folder = cache_folder() / "mutants-1"
        self._file = folder / f"{fingerprint(*map(repr, inputs))}.json"
        # A cache that cannot be read is empty.
        with contextlib.suppress(OSError, msgspec.DecodeError, UnicodeError, RecursionError):
            self._verdicts = msgspec.json.decode(self._file.read_bytes(), type=dict[str, Judgement])

    def get(self, mutant: Mutant) -> Judgement | None:
        return self._verdicts.get(_key(mutant))

    def put(self, mutant: Mutant, judgement: Judgement) -> None:
        if judgement.status is not MutantStatus.UNCOVERED:
            self._verdicts[_key(mutant)] = judgement

    def save(self) -> None:
        if self._file is None or not self._verdicts:
            return
        with contextlib.suppress(OSError):  # a read-only home folder only costs time
            self._file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            scratch.write_atomically(self._file, json.dumps(self._verdicts))
            for old in sorted(self._file.parent.glob("*.json"), key=os.path.getmtime)[:-_FILES_KEPT]:
                old.unlink()


def _key(mutant: Mutant) -> str:
    return fingerprint(mutant.path, str((mutant.line, mutant.column)), mutant.original, mutant.replacement)
