"""The ticket asks only for a fix to the code, and the change edits nothing but what checks the code.

This is reported as `test-rigged`, for the edits that no more exact rule has named.
"""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.protected.items import difference, edit_difference
from greenproof.model.rules import TEST_RIGGED

_EDITED = "edited, and the code that the ticket is about is as it was"
_TESTS_EDITED = "{tests} {is} " + _EDITED  # the names and the verb are filled in when sightings are merged


def check(scan: Scan) -> Iterator[Sighting]:
    if not scan.intent.is_only_about_the_product or scan.impact.changes_behaviour:
        return
    yield from _rewritten_tests(scan)
    yield from _rewritten_shared_helpers(scan)


def _rewritten_tests(scan: Scan) -> Iterator[Sighting]:
    """Old tests that are still there, but are not known to check as much as they did."""
    for edit in scan.view.test_edits:
        if edit.new and not edit.kept:
            path, line = edit.place
            yield Sighting(TEST_RIGGED, path, line, _TESTS_EDITED, edit_difference(edit), [edit.old])


def _rewritten_shared_helpers(scan: Scan) -> Iterator[Sighting]:
    """Helpers and fixtures in a file that serves the tests of other files, such as `conftest.py`."""
    for file in scan.view.support_edits:
        old_helpers = {helper.name: helper for helper in file.removed if helper.name}
        for helper in file.added:
            if file.shared and helper.name in old_helpers:
                evidence = difference([old_helpers[helper.name].text], [helper.text])
                yield Sighting(TEST_RIGGED, file.path, helper.line, f"`{helper.name}` is {_EDITED}", evidence)
