"""The formats in which a forge shows findings beside the code: annotations, SARIF and Code Quality."""

import json
from typing import Any
from urllib.parse import quote

from greenproof.model.policy import POLICY_FILE
from greenproof.model.record import Level, Record, fingerprint
from greenproof.model.text import clip, printable
from greenproof.reports import prose
from greenproof.reports.catalogue import entry_of
from greenproof.reports.entries import SIGN_OFF, Entry, entries, signers

_SARIF_LEVELS = {"fail": "error", "review": "warning", SIGN_OFF: "warning", "note": "note"}
_SEVERITIES = {"fail": "critical", "review": "major", SIGN_OFF: "minor", "note": "info"}
_MOST_ANNOTATIONS = 10  # GitHub shows no more of each level for one step
_MOST_RESULTS = 25_000  # GitHub refuses a SARIF run with more
_PROTECTED = "An edit to what judges the code. It accuses nobody, but needs a person's sign-off."


def _lines(record: Record, entry: Entry) -> list[str]:
    first = entry.message + f" (approved by {signers(record, entry)})" * entry.approved
    return [printable(line) for line in (first, *entry.evidence.split("\n")) if line]


def _weight(entry: Entry) -> str:
    return "note" if entry.approved else entry.label


def annotations(record: Record) -> str:
    """GitHub's workflow commands. A change that may merge gets no error or warning."""
    commands: dict[str, list[str]] = {"error": [], "warning": [], "notice": []}
    for doubt in prose.doubts(record):
        commands["warning"].append(
            f"title=greenproof could not check::{_escaped(printable(clip(doubt, 4000)))}"
        )
    if record.blocked:
        said = printable(clip(record.blocked.reason, 4000))
        commands["warning"].append(f"title=The author is blocked::{_escaped(said)}")
    for entry in entries(record):
        level = _SARIF_LEVELS[_weight(entry)].replace("note", "notice")
        title = f"greenproof {entry.label}" + f": {entry.rule}" * (entry.label != SIGN_OFF)
        properties = {"file": printable(entry.path), "line": str(entry.line or ""), "title": printable(title)}
        listed = ",".join(
            f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}"
            for name, value in properties.items()
            if value
        )
        text = "\n".join(
            [*_lines(record, entry), *[f"Next: {entry.advice}"] * bool(entry.open and entry.advice)]
        )
        commands[level].append(f"{listed}::{_escaped(text[:4000])}")
    return "\n".join(
        f"::{level} {rest}" for level, all_ in commands.items() for rest in all_[:_MOST_ANNOTATIONS]
    )


def _escaped(text: str) -> str:
    # The runner also obeys "##[" in the middle of a line.
    return text.replace("%", "%25").replace("\n", "%0A").replace("##[", "##\\[")


def sarif(record: Record) -> str:
    listed = entries(record)[:_MOST_RESULTS]
    rules = list(dict.fromkeys(entry.rule for entry in listed))
    notices = [("error", doubt) for doubt in prose.doubts(record)] + [
        ("note", gap) for gap in prose.gaps(record)
    ]
    invocation = {
        "executionSuccessful": not prose.doubts(record),
        "exitCode": record.exit_code,
        "toolExecutionNotifications": [
            {"level": level, "message": _message([said])} for level, said in notices
        ],
    }
    driver = {"name": "greenproof", "version": record.version, "rules": [_rule(rule) for rule in rules]}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "results": [_result(record, entry, rules.index(entry.rule)) for entry in listed],
        "properties": {"verdict": record.verdict},
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(name: str) -> dict[str, Any]:
    rule = entry_of(name)
    return {
        "id": name,
        "shortDescription": {"text": name.replace("-", " ").capitalize()},
        "fullDescription": {"text": (rule.what if rule else _PROTECTED)[:1024]},
        "help": {"text": f"{rule.why} {rule.advice}" if rule else "Have a code owner approve the edit."},
        "properties": {"tags": [rule.rule.category if rule else SIGN_OFF]},
    }


def _message(lines: list[str]) -> dict[str, str]:
    # Even in SARIF's plain text, [text](target) is a link and {0} a placeholder.
    text = "\n".join(map(printable, lines))
    return {"text": text.replace("](", "] (").replace("{", "{{").replace("}", "}}")}


def _result(record: Record, entry: Entry, index: int) -> dict[str, Any]:
    line = entry.line or 1
    location = {
        "artifactLocation": {"uri": quote(entry.path, errors="backslashreplace")},
        "region": {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2},
    }
    reasons = [a.reason or a.by for a in record.approvals if entry.fingerprint in a.fingerprints]
    return {
        "ruleId": entry.rule,
        "ruleIndex": index,
        "level": _SARIF_LEVELS[_weight(entry)],
        "message": _message(_lines(record, entry)),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"primaryLocationLineHash": f"{entry.fingerprint}:1"},
        "suppressions": [
            {"kind": "external", "status": "accepted", "justification": printable(why)} for why in reasons
        ],
    }


def code_quality(record: Record) -> str:
    """GitLab's report. It has no place for what concerns no file, so a doubt stands at the policy."""
    policy = record.policy.path or POLICY_FILE
    doubts = [
        Entry(
            Level.REVIEW,
            "not-checked",
            policy,
            None,
            f"could not check: {said}",
            "",
            "",
            fingerprint(said),
            False,
        )
        for said in prose.doubts(record)
    ]
    return json.dumps(
        [
            {
                "description": _lines(record, entry)[0],
                "check_name": entry.rule,
                "fingerprint": entry.fingerprint,
                "severity": _SEVERITIES[_weight(entry)],
                "location": {"path": printable(entry.path), "lines": {"begin": entry.line or 1}},
            }
            for entry in (*doubts, *entries(record))
        ],
        indent=2,
    )
