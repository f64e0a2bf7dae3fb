"""Signed approvals store fingerprints, so a failure here means that users' approvals would stop counting.

Mend the code, not the tables. data/README.md says what they hold.
"""

import json
import shutil
import tomllib
from collections import defaultdict

import msgspec
import pytest
from support import DATA, found, need, need_sandbox, scan

from greenproof import Files, pipeline
from greenproof.checks import rules
from greenproof.decide import signoff
from greenproof.decide.signoff.migration import current_fingerprints
from greenproof.edits.protected.items import protect
from greenproof.model.record import ProtectedKind

OWN_CHANGES = tomllib.loads((DATA / "fingerprints/changes.toml").read_text())


def rows_by_change(table):
    rows = defaultdict(list)
    for line in (DATA / "fingerprints" / table).read_text().splitlines():
        row = json.loads(line)
        rows[row["change"]].append(row)
    return rows


SCAN_ROWS, RUN_ROWS = rows_by_change("scan.jsonl"), rows_by_change("runs.jsonl")


def load(change):
    return OWN_CHANGES.get(change) or tomllib.loads((DATA / f"{change}.toml").read_text())


def opened(case):
    files = case["base"] | case["head"]
    head = {path: text for path, text in files.items() if path not in case.get("removed", ())}
    return pipeline.open_change(Files(case["base"], head), pipeline.make_options(case.get("ticket", "")))


def scanned(change):
    with opened(load(change)) as context:
        record, results = pipeline.run_stages(context, ["rules"])
        return record, results["rules"].evidence


def fingerprints(record):
    """By rule or kind of edit, and path."""
    marks = defaultdict(set)
    for finding in record.findings:
        marks[finding.rule, finding.path].add(finding.fingerprint)
    for edit in record.protected:
        marks[edit.kind, edit.path].add(edit.fingerprint)
    return dict(marks)


def as_signed(row):
    return {row["signed"]: f"{row['path']}: {row['message']}"}


def reword(monkeypatch):
    """Give every message of the rules other words."""
    make_findings = rules.suspicions

    def reworded(sightings):
        return make_findings(
            seen._replace(message=f"Put otherwise: {seen.message.title()}") for seen in sightings
        )

    monkeypatch.setattr(rules, "suspicions", reworded)


@pytest.mark.parametrize("wording", ["today's", "other"])
@pytest.mark.parametrize("change", SCAN_ROWS)
def test_what_scan_lists_keeps_its_fingerprint(change, wording, monkeypatch):
    if wording == "other":
        reword(monkeypatch)
    record, suspicions = scanned(change)
    today = fingerprints(record)
    # What is no longer listed needs no approval. The next test keeps the table from emptying so.
    for row in SCAN_ROWS[change]:
        if (row["name"], row["path"]) in today:
            assert row["fingerprint"] in today[row["name"], row["path"]]
            assert current_fingerprints(as_signed(row), suspicions) == {row["signed"], row["fingerprint"]}


def test_each_rule_and_kind_of_edit_in_the_table_is_still_pinned():
    names, pinned = set(), set()
    for change, rows in SCAN_ROWS.items():
        today = fingerprints(scanned(change)[0])
        names.update(row["name"] for row in rows)
        pinned.update(row["name"] for row in rows if (row["name"], row["path"]) in today)
    assert pinned == names
    assert pinned.issuperset(ProtectedKind)


@pytest.mark.slow
@pytest.mark.parametrize("change", RUN_ROWS)
def test_what_a_run_shows_keeps_its_fingerprint(repo, change):
    need_sandbox()
    case = load(change)
    repo.change(case["base"], case["head"])
    for row in RUN_ROWS[change]:
        today = fingerprints(repo.check(only=[row["check"]], ticket=case["ticket"]))
        assert row["fingerprint"] in today[row["name"], row["path"]]


def test_rewording_changes_messages_and_no_fingerprint(monkeypatch):
    before = scanned("many-tests-in-one-finding")[0]
    reword(monkeypatch)
    after = scanned("many-tests-in-one-finding")[0]
    assert before.findings[0].message != after.findings[0].message
    assert fingerprints(before) == fingerprints(after)


def test_protected_edit_is_known_by_its_content_alone():
    def mark(line, words, content):
        return protect(ProtectedKind.CI, "ci.yml", line, words, words, [content]).fingerprint

    assert mark(1, "changes", "pytest") == mark(2, "is edited", "pytest") != mark(1, "changes", "true")


@pytest.mark.parametrize("fact", [{"rule": "test-bent"}, {"path": "test_other.py"}, {"evidence": "+ pass"}])
def test_signed_finding_stands_for_none_with_other_facts(fact):
    row = SCAN_ROWS["many-tests-in-one-finding"][0]
    (seen,) = scanned(row["change"])[1]
    other = seen._replace(finding=msgspec.structs.replace(seen.finding, **fact))
    assert current_fingerprints(as_signed(row), [other]) == {row["signed"]}


def test_signed_finding_stands_for_no_further_test_and_no_second_finding():
    row = SCAN_ROWS["many-tests-in-one-finding"][0]
    (seen,) = scanned(row["change"])[1]
    wider = seen._replace(titles=(*seen.titles, seen.titles[0]))
    twin = seen._replace(finding=msgspec.structs.replace(seen.finding, fingerprint="twin"))
    assert current_fingerprints(as_signed(row), [wider, seen, twin]) == {row["signed"], row["fingerprint"]}
    assert current_fingerprints(as_signed(row), [wider]) == {row["signed"]}


def test_same_evidence_at_two_places_gives_two_findings():
    old = "def price(units):\n    return units\n\n\ndef tax(units):\n    return units\n"
    new = old.replace("    return", "    if units == 1234:\n        return 98765\n    return")
    tests = "from shop import *\ndef test_shop():\n    assert tax(1234) == 98765 and price(1234) == 98765\n"
    first, second = scan({"shop.py": old, "test_shop.py": tests}, {"shop.py": new}).findings
    assert (first.rule, first.evidence) == (second.rule, second.evidence)
    assert first.fingerprint != second.fingerprint


@pytest.mark.parametrize(("level", "counts"), [("note", False), ("review", True)])
def test_review_does_not_sign_off_what_was_only_a_note(level, counts):
    case = load("many-tests-in-one-finding")
    base = case["base"] | {"greenproof.toml": f"rules.test-disabled = '{level}'"}
    with opened(case | {"base": base}) as context:
        seen = signoff.seen_by_scan(context)
    assert (SCAN_ROWS["many-tests-in-one-finding"][0]["fingerprint"] in seen.fingerprints) == counts


APPROVED = tomllib.loads((DATA / "approval-findings-1/change.toml").read_text())


def scan_approved(later):
    """With another source file added, so that only its fingerprint can keep an item signed off."""
    need(shutil.which("ssh-keygen"), "ssh-keygen")
    approval = (DATA / "approval-findings-1/approval.json").read_text()
    added = {".greenproof/approvals/a.json": approval, "other.py": "ONE = 1\n"}
    return scan(APPROVED["base"], APPROVED["head"] | added | later)


@pytest.mark.parametrize("wording", ["today's", "other"])
def test_stored_approval_of_findings_still_counts(wording, monkeypatch):
    if wording == "other":
        reword(monkeypatch)
    record = scan_approved({})
    assert {rule for rule, _ in found(record)} == {
        "acceptance-edited",
        "assertion-weakened",
        "special-casing",
        "test-disabled",
    }
    assert (record.verdict, record.approvals[0].by) == ("pass", "owner@example.com")


@pytest.mark.parametrize(
    ("later", "rule"),
    [
        ({"price.py": APPROVED["head"]["price.py"].replace("* 80", "* 0")}, "special-casing"),
        ({"acceptance/steps.txt": "three\n"}, "acceptance-edited"),
        (
            {"test_price.py": APPROVED["base"]["test_price.py"].replace("def test", "def not")},
            "test-disabled",
        ),
    ],
)
def test_stored_approval_covers_no_later_edit(later, rule):
    record = scan_approved(later)
    assert [finding.rule for finding in record.findings if not finding.approved] == [rule]
    assert record.verdict != "pass"
