"""What the report of `audit --accept` says to a person, in a terminal or on a page."""

from collections import Counter

import msgspec

from greenproof.commands.audit.acceptance import Acceptance
from greenproof.commands.audit.reports.layout import Document, Item, Section
from greenproof.commands.audit.reports.proof_section import proof_section
from greenproof.model.record import Record
from greenproof.reports.entries import entries, place

_MOST_SHOWN = 8
_TITLES = {"met": "Accepted", "unmet": "Not accepted", "unknown": "Not shown to be acceptable"}


def document(result: Acceptance) -> Document:
    (record,) = result.changes
    criteria = [Item(one.status, f"{one.name}: {one.asks}", [one.evidence]) for one in result.results]
    sections = [Section("Criteria", items=criteria)]
    if result.proof:
        sections.append(proof_section(result.proof))
    if to_read := _to_read(record):
        sections.append(to_read)
    sections.append(_how_to_run_again(result, record))
    footer = [f"greenproof {result.version}"]
    return Document(_TITLES[result.status], _lead(result), sections, footer, tone=result.status)


def _lead(result: Acceptance) -> str:
    states = Counter(criterion.status for criterion in result.results)
    lead = f"Of the criteria, {', '.join(f'{number} {state}' for state, number in states.most_common())}."
    if result.criteria.waive:
        lead += f" Waived: {', '.join(result.criteria.waive)}."
    return lead


def _to_read(record: Record) -> Section | None:
    still_open = [entry for entry in entries(record) if entry.open]
    if not still_open:
        return None
    sentences = []
    if len(still_open) > _MOST_SHOWN:
        sentences.append(f"The first {_MOST_SHOWN} of {len(still_open):,}; the JSON report has all.")
    items = [Item(entry.label, place(entry), [entry.message]) for entry in still_open[:_MOST_SHOWN]]
    return Section("To read", sentences, items=items)


def _how_to_run_again(result: Acceptance, record: Record) -> Section:
    criteria = msgspec.json.decode(msgspec.json.encode(result.criteria))
    stated = "; ".join(f"{key} = {value}" for key, value in criteria.items() if value is not None)
    command = f"greenproof audit --accept {result.base}..{result.head} --criteria FILE"
    inputs = [f"Criteria: {stated}"]
    if record.holdout:
        command += " --holdout SUITE"
        inputs.append(f"Held-out suite: SHA-256 {record.holdout.sha256}")
    if result.ticket_sha256:
        command += " --ticket FILE"
        inputs.append(f"Ticket: SHA-256 {result.ticket_sha256}")
    if record.policy.path:
        inputs.append(f"Policy: {record.policy.path}, SHA-256 {record.policy.sha256}")
    else:
        inputs.append("Policy: the defaults")
    opening = f"With greenproof {result.version}, in a clone of {result.repository}:"
    return Section("To run this again", [opening, command, *inputs])
