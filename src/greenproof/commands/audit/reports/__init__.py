"""Renders an audit or an acceptance. Each format comes piece by piece, so that its size costs no memory.

An audit covers many past changes. An acceptance judges one range of commits against a client's criteria.
"""

import json
from collections.abc import Iterator
from typing import Any

import msgspec

from greenproof.commands.audit import Audit
from greenproof.commands.audit.acceptance import Acceptance
from greenproof.commands.audit.audited_change import AuditedChange
from greenproof.commands.audit.reports import acceptance_report, audit_report, csv_report, layout


def pieces(format_name: str, result: Audit | Acceptance, width: int = 100) -> Iterator[str]:
    """The report as `json`, `csv`, `html` or `text`. `width` is that of the terminal, for text."""
    if format_name == "json":
        return _audit_json(result) if isinstance(result, Audit) else _acceptance_json(result)
    if format_name == "csv":
        return csv_report.of_audit(result) if isinstance(result, Audit) else csv_report.of_acceptance(result)
    document = (
        audit_report.document(result) if isinstance(result, Audit) else acceptance_report.document(result)
    )
    if format_name == "html":
        return iter([layout.html(document)])
    return iter([layout.terminal(document, width)])


def _acceptance_json(result: Acceptance) -> Iterator[str]:
    records = [json.loads(record.to_json()) for record in result.changes]
    yield json.dumps(msgspec.to_builtins(result) | {"changes": records}, indent=2) + "\n"


def _audit_json(audit: Audit) -> Iterator[str]:
    """One object, whose last field, `changes`, is written a change at a time."""
    opening = {"schema": 1, **msgspec.to_builtins(audit.scope), "summary": msgspec.to_builtins(audit.summary)}
    yield json.dumps(opening, indent=2).removesuffix("\n}") + ',\n  "changes": ['
    separator = ""
    for change in audit.changes():
        yield f"{separator}\n    {json.dumps(_change_json(change))}"
        separator = ","
    yield "\n  ]\n}\n"


def _change_json(change: AuditedChange) -> dict[str, Any]:
    return {
        **msgspec.to_builtins(change.record),
        "error": change.answer.error,
        "landing": msgspec.to_builtins(change.landing),
        "at_tip": {finding.fingerprint: change.at_tip(finding) for finding in change.findings},
    }
