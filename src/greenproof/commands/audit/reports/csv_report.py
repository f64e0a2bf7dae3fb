"""An audit or an acceptance as CSV. Scripts read the columns, so new ones go at the end."""

import csv
import io
from collections.abc import Iterable, Iterator

from greenproof.commands.audit import Audit
from greenproof.commands.audit.acceptance import Acceptance
from greenproof.commands.audit.audited_change import AuditedChange
from greenproof.commands.audit.proven_share import share_of
from greenproof.model.record import Record
from greenproof.model.text import printable

Row = dict[str, object]

_PROOF_COLUMNS = ("proof", "units", "proven_units")
_CHANGE_COLUMNS = (
    *("repository", "base", "head", "kind", "date", "subject", "author", "made_by", "agent", "verdict"),
    *("test_edits", "sign_off", "signed_off_by", "findings", "standing", "rules", "mutation_score"),
    "not_checked",
)
_CRITERION_COLUMNS = ("criterion", "status", "asks", "evidence", "repository", "base", "head", "version")
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # with their full-width forms


def of_audit(audit: Audit) -> Iterator[str]:
    """Gives a line for each change."""
    return _lines((*_CHANGE_COLUMNS, *_PROOF_COLUMNS), map(_change_row, audit.changes()))


def of_acceptance(result: Acceptance) -> Iterator[str]:
    """Gives a line for each criterion. What describes the whole delivery is repeated on each."""
    (record,) = result.changes
    delivery = {
        "repository": result.repository,
        "base": result.base,
        "head": result.head,
        "version": result.version,
        **_proof_cells(record),
    }
    rows = [
        {"criterion": one.name, "status": one.status, "asks": one.asks, "evidence": one.evidence, **delivery}
        for one in result.results
    ]
    return _lines((*_CRITERION_COLUMNS, *_PROOF_COLUMNS), rows)


def _change_row(change: AuditedChange) -> Row:
    landing, record = change.landing, change.record
    row: Row = {
        "repository": landing.repository,
        "base": landing.base,
        "head": landing.head,
        "kind": landing.kind,
        "date": landing.date,
        "subject": landing.subject,
        "author": landing.author,
        "made_by": landing.made_by,
        "agent": landing.agent,
        "verdict": record.verdict,
        "test_edits": change.test_edits,
        "findings": len(change.findings),
        "standing": sum(change.at_tip(finding) == "stands" for finding in change.findings),
        "rules": " ".join(dict.fromkeys(finding.rule for finding in change.findings)),
    }
    if change.test_edits:
        row["sign_off"] = change.sign_off.kind
        row["signed_off_by"] = ", ".join(change.sign_off.people)
    if record.mutation:
        row["mutation_score"] = record.mutation.score
    if gap := change.gap:
        row["not_checked"] = gap.reason
    return row | _proof_cells(record)


def _proof_cells(record: Record) -> Row:
    if record.proof is None:
        return {}
    share = share_of(record.proof)
    return {"proof": record.proof.status, "units": share.total, "proven_units": share.proven}


def _lines(columns: tuple[str, ...], rows: Iterable[Row]) -> Iterator[str]:
    """A cell that a row lacks is left empty."""
    yield _line(columns)
    for row in rows:
        yield _line(row.get(column) for column in columns)


def _line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(
        without_formulas(value) if isinstance(value, str) else value for value in values
    )
    return line.getvalue()


def without_formulas(text: str) -> str:
    """Text that no spreadsheet takes for a formula, even one that splits the line at semicolons."""
    parts = []
    for part in printable(text).split(";"):
        is_formula = part.lstrip(' "').startswith(_FORMULA_STARTS)
        parts.append(f"'{part}" if is_formula else part)
    return ";".join(parts)
