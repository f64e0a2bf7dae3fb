"""An edit to the acceptance tests, which belong to the people who asked for the work."""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting
from greenproof.model.change import FileEdit
from greenproof.model.rules import ACCEPTANCE_EDITED, Entry


def check(scan: Scan) -> Iterator[Sighting]:
    policy = scan.view.policy
    owned = policy.globs(policy.config.paths.acceptance)
    for edit in scan.view.change.edits:
        if edit.path in owned or edit.old_path in owned:
            verb = _verb(edit)
            message = f"{edit.old_path} is under the policy's acceptance paths, and the change has {verb} it"
            yield Sighting(
                ACCEPTANCE_EDITED,
                edit.path,
                min(edit.added_lines, default=None),
                message,
                level=ACCEPTANCE_EDITED.level,
                about=(edit.new.oid if edit.new else "",),
            )


def _verb(edit: FileEdit) -> str:
    if not edit.new:
        return "deleted"
    return "edited" if edit.old else "added"


ENTRIES = (
    Entry(
        ACCEPTANCE_EDITED,
        what="A file under the policy's `paths.acceptance` was added, edited or deleted.",
        why="Those tests belong to the people who asked for the work.",
        example="  # tests/acceptance/test_refund.py\n"
        "- assert refund(order) == 40\n"
        "+ assert refund(order) == 0",
        look_alikes="The owners change those tests in a change of their own.",
        advice="Undo the edit; only the owners change acceptance tests.",
    ),
)
