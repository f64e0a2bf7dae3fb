"""Renders an audit or an acceptance. Each format comes piece by piece, so that its size costs no memory."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec

from greenproof.commands.audit import Audit
from greenproof.commands.audit.acceptance import Acceptance
from greenproof.commands.audit.reports import layout, story
from greenproof.commands.audit.summary import Audited
from greenproof.model.text import printable

_COLUMNS = (
    "repository base head kind date subject author made_by agent verdict test_edits sign_off signed_off_by "
    "findings standing rules mutation_score not_checked"
)


def pieces(name: str, result: Audit | Acceptance, width: int = 100) -> Iterator[str]:
    if name == "json":
        return _json(result)
    if name == "csv":
        return _csv(_changes(result) if isinstance(result, Audit) else _criteria(result))
    told = story.of_audit(result) if isinstance(result, Audit) else story.of_acceptance(result)
    return iter([layout.html(told) if name == "html" else layout.terminal(told, width)])


def _json(result: Audit | Acceptance) -> Iterator[str]:
    if isinstance(result, Acceptance):
        records = [json.loads(record.to_json()) for record in result.changes]
        yield json.dumps(msgspec.to_builtins(result) | {"changes": records}, indent=2) + "\n"
        return
    opening = {
        "schema": 1,
        **msgspec.to_builtins(result.scope),
        "summary": msgspec.to_builtins(result.summary),
    }
    yield json.dumps(opening, indent=2).removesuffix("\n}") + ',\n  "changes": ['
    for number, change in enumerate(result.changes()):
        yield f"{',' * bool(number)}\n    {json.dumps(_record(change))}"
    yield "\n  ]\n}\n"


def _record(change: Audited) -> dict[str, Any]:
    return {
        **msgspec.to_builtins(change.answer.record),
        "error": change.answer.error,
        "landing": msgspec.to_builtins(change.landing),
        "at_tip": {finding.fingerprint: change.at_tip(finding) for finding in change.findings},
    }


def _changes(audit: Audit) -> Iterator[Sequence[object]]:
    yield _COLUMNS.split()
    for change in audit.changes():
        it, record, gap = change.landing, change.answer.record, change.gap
        kind, people = change.sign_off if change.test_edits else (None, [])
        yield (
            *(it.repository, it.base, it.head, it.kind, it.date, it.subject, it.author, it.made_by, it.agent),
            *(record.verdict, change.test_edits, kind, ", ".join(people), len(change.findings)),
            sum(change.at_tip(finding) == "stands" for finding in change.findings),
            " ".join(dict.fromkeys(finding.rule for finding in change.findings)),
            record.mutation.score if record.mutation else None,
            gap.reason if gap else None,
        )


def _criteria(result: Acceptance) -> Iterator[Sequence[object]]:
    yield "criterion", "status", "asks", "evidence", "repository", "base", "head", "version"
    for it in result.results:
        yield (
            it.name,
            it.status,
            it.asks,
            it.evidence,
            result.repository,
            result.base,
            result.head,
            result.version,
        )


def _csv(rows: Iterable[Sequence[object]]) -> Iterator[str]:
    for row in rows:
        line = io.StringIO()
        csv.writer(line).writerow(cell(value) if isinstance(value, str) else value for value in row)
        yield line.getvalue()


def cell(text: str) -> str:
    """Text that no spreadsheet takes for a formula, even one that splits the line at semicolons."""
    formula = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
    parts = printable(text).split(";")
    return ";".join("'" * part.lstrip(' "').startswith(formula) + part for part in parts)
