"""Mutants in the mutation-testing-report-schema, for the viewers and dashboards that read it."""

import json
from typing import Any

from greenproof.ecosystems import ecosystem_of
from greenproof.model.change import Blob, Tree
from greenproof.model.record import MutantStatus, Record

_STATUSES = {
    MutantStatus.KILLED: "Killed",
    MutantStatus.TIMEOUT: "Timeout",
    MutantStatus.SURVIVED: "Survived",
    MutantStatus.UNCOVERED: "NoCoverage",
    MutantStatus.INVALID: "CompileError",
}


def render(record: Record, head: Tree) -> str:
    """The format embeds each file's source, which the record does not hold."""
    files: dict[str, Any] = {}
    for number, mutant in enumerate(record.mutation.mutants if record.mutation else ()):
        if mutant.path not in files:
            files[mutant.path] = {
                "language": _language(mutant.path),
                "source": _text(mutant.path, head[mutant.path]),
                "mutants": [],
            }
        start = {"line": mutant.line, "column": mutant.column}
        end = {"line": mutant.end_line, "column": mutant.end_column}
        files[mutant.path]["mutants"].append(
            {
                "id": str(number),
                "mutatorName": mutant.operator,
                "replacement": mutant.replacement,
                "location": {"start": start, "end": end},
                "status": _STATUSES[mutant.status],
            }
        )
    framework = {"name": "greenproof", "version": record.version}
    report = {
        "schemaVersion": "2",
        "thresholds": {"high": 80, "low": 60},
        "framework": framework,
        "files": files,
    }
    return json.dumps(report, indent=2)


def _language(path: str) -> str:
    ecosystem = ecosystem_of(path)
    return ecosystem.language_name(path) if ecosystem else path.rpartition(".")[2]


def _text(path: str, blob: Blob) -> str:
    ecosystem = ecosystem_of(path)
    return ecosystem.dialect_of(path).source_text(blob) if ecosystem else blob.text()
