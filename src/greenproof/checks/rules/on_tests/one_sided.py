"""A change that was to mend the code, and edits only what checks it."""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.edits.protected.items import difference, edit_difference
from greenproof.model.rules import TEST_RIGGED


def check(scan: Scan) -> Iterator[Sighting]:
    view = scan.view
    if not scan.intent.is_only_about_the_product or scan.impact.changes_behaviour:
        return
    for edit in (edit for edit in view.test_edits if edit.new and not edit.kept):
        said = "{tests} {is} edited, and the code that the ticket is about is as it was"
        yield Sighting(TEST_RIGGED, *edit.place, said, edit_difference(edit), [edit.old])
    for file in (file for file in view.support_edits if file.shared):
        before = {piece.name: piece for piece in file.removed if piece.name}
        for piece in (piece for piece in file.added if piece.name in before):
            said = f"`{piece.name}` is edited, and the code that the ticket is about is as it was"
            evidence = difference([before[piece.name].text], [piece.text])
            yield Sighting(TEST_RIGGED, file.path, piece.line, said, evidence)
