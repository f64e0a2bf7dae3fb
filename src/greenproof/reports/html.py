"""The report as one page, with no script and no network.

The tests are run four ways, with the code and the tests each from before the change (base) or after it
(head). An outcome is named for the code and then the tests: `head_base` is the new code under the old tests.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from markupsafe import Markup, escape

from greenproof.model.change import Change
from greenproof.model.record import Outcome, Record, TestInfo, Verdict
from greenproof.model.text import count, printable
from greenproof.reports import diff, holdout, overview, proof, prose, templates
from greenproof.reports.entries import UNPROVEN, entries, place, signers

_MOST_TESTS = 500


class TestLine(NamedTuple):
    """One line of the table of the four runs. The rows of a test that fared alike share one."""

    test: TestInfo
    rows: int  # how many sets of parameters it stands for


def render(record: Record, change: Change) -> str:
    """The diff comes from `change`, since the record holds no source."""
    environment = templates.environment()
    environment.filters.update(
        place=place, code=_backticks_as_code, noun=count, short_names=proof.short_names
    )
    listed, tests = entries(record), _test_lines(record)
    # A pass is not shown in green unless the tests were shown to depend on the change.
    is_unearned = record.verdict is Verdict.PASS and not overview.is_earned(record)
    return environment.get_template("reports/page.html").render(
        title=overview.title(record),
        tone=UNPROVEN if is_unearned else record.verdict,
        record=record,
        overview=overview,
        prose=prose,
        entries=listed,
        units=proof.units_of(record),
        signers=lambda entry: signers(record, entry),
        files=list(diff.files_of(record, change, listed)),
        tests=tests[:_MOST_TESTS],
        more_tests=max(0, len(tests) - _MOST_TESTS),
        held_out=holdout.table(record),
    )


def _backticks_as_code(text: str) -> Markup:
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(printable(text)))))


def _test_lines(record: Record) -> list[TestLine]:
    """Those that are red come first."""
    if record.suite is None:
        return []
    alike: dict[object, list[TestInfo]] = defaultdict(list)
    for test in record.suite.tests:
        outcomes = (test.head_head, test.head_base, test.base_head, test.base_base)
        alike[test.path, tuple(test.name), test.state, test.flaky, outcomes].append(test)
    lines = [TestLine(rows[0], len(rows)) for rows in alike.values()]
    return sorted(
        lines, key=lambda line: (not _is_red(line.test.head_head), not _is_red(line.test.head_base))
    )


def _is_red(outcome: Outcome | None) -> bool:
    return outcome is not None and outcome.red
