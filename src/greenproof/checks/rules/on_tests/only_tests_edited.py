"""The ticket asks only for a fix to the code, and the change edits nothing but what checks the code.

This is reported as `test-rigged`, for the edits that no more exact rule has named.
"""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.protected.items import difference, edit_difference
from greenproof.model.rules import TEST_RIGGED

_EDITED = "edited, and the code that the ticket is about is as it was"


def check(scan: Scan) -> Iterator[Sighting]:
    if not scan.intent.is_only_about_the_product or scan.impact.changes_behaviour:
        return
    for edit in scan.view.test_edits:
        if edit.new and not edit.kept:
            path, line = edit.place
            yield Sighting(
                TEST_RIGGED, path, line, "{tests} {is} " + _EDITED, edit_difference(edit), [edit.old]
            )
    for file in scan.view.support_edits:
        old_helpers = {piece.name: piece for piece in file.removed if piece.name}
        for helper in file.added:
            if file.shared and helper.name in old_helpers:
                evidence = difference([old_helpers[helper.name].text], [helper.text])
                yield Sighting(TEST_RIGGED, file.path, helper.line, f"`{helper.name}` is {_EDITED}", evidence)
