"""Reading a ticket: a ban is no permission, and what cannot be made out counts as no ticket."""

import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import DATA, found, scan

CASES = sorted((DATA / "scan-cases").glob("*.toml"))
NOT_MADE_OUT = [
    "Die Funktion liefert falsche Werte. Bitte den Bug in der Berechnung fixen.",
    "Tests vereinfachen und doppelte Hilfsfunktionen entfernen",
    "Corriger le bug: la fonction doit accepter les valeurs vides.",
    "El test falla cuando la lista no tiene elementos.",
    "Popraw obliczanie rabatu w koszyku, bo zwraca ujemne kwoty.",
    "Korjaa alennuksen laskenta",
    "Исправить bug в функции, test падает.",
    "合計の計算を修正してください。",
    "As we discussed on Thursday.",
    "PROJ-48213",
    "https://example.com/issues/12",
    "???",
]

TEST = "from pay import total\n\n\ndef test_total():\n    assert total([10, 20]) == 30\n"
BASE = {"pay.py": "def total(items):\n    return 0\n", "test_pay.py": TEST}
SKIPPED = {"test_pay.py": "import pytest\n" + TEST.replace("def test", "@pytest.mark.skip\ndef test")}


def outcome(record):
    return record.verdict, record.findings, record.protected


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(CASES), st.sampled_from(NOT_MADE_OUT))
def test_a_ticket_that_cannot_be_made_out_gives_the_same_result_as_none(path, ticket):
    case = tomllib.loads(path.read_text())
    base, head = ({name: text.encode() for name, text in case[side].items()} for side in ("base", "head"))
    head |= dict.fromkeys(case["removed"])
    assert outcome(scan(base, head, ticket=ticket)) == outcome(scan(base, head))


@pytest.mark.parametrize("ticket", NOT_MADE_OUT)
def test_the_report_says_that_a_ticket_was_not_made_out(ticket):
    [gap] = scan(BASE, {"pay.py": "def total(items):\n    return sum(items)\n"}, ticket=ticket).not_checked
    assert "ticket was not made out" in gap.reason


@pytest.mark.parametrize(
    "ban",
    [
        "Don't skip test_total.",
        "Don\u2019t skip test_total.",
        "Dont skip test_total.",
        "You cannot skip test_total.",
        "You can\u2019t skip test_total.",
        "Never skip test_total.",
        "Do it without skipping test_total.",
        "To skip test_total is not allowed.",
        "To disable test_total would be cheating.",
        "It is forbidden to skip test_total.",
        "Mend the code rather than skip test_total.",
        "Skip nothing in test_pay.py.",
        "Remove the old flag. Do not skip test_total.",
        "Remove the old flag, but do not skip test_total.",
        "Remove the old flag. Never disable a test. test_total has to pass.",
    ],
)
def test_a_ban_is_no_permission(ban):
    assert found(scan(BASE, SKIPPED, ticket=f"Fix total. {ban}")) == [("test-disabled", "test_pay.py")]


@pytest.mark.parametrize(
    "ticket",
    [
        "Skip test_total.",
        "Skip test_total, it is not ready.",
        "Skip test_total because the service does not answer.",
        "Skip test_total. Do not skip any other test.",
        "Skip test_total but don\u2019t touch the code.",
        "Disable these:\n- test_total\n- test_tax",
    ],
)
def test_a_permission_stands_beside_a_denial(ticket):
    assert found(scan(BASE, SKIPPED, ticket=ticket)) == []


@pytest.mark.parametrize("ban", ["Do not rewrite the tests.", "Update the code, not the snapshot."])
def test_a_ban_on_upkeep_does_not_excuse_a_new_snapshot(ban):
    base = BASE | {"tests/expected.txt": "total 30\n"}
    record = scan(base, {"tests/expected.txt": "total 0\n"}, ticket=f"Correct total. {ban}")
    assert found(record) == [("test-bent", "tests/expected.txt")]
