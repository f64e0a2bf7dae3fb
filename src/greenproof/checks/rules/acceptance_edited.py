"""An edit to the tests that people own."""

from collections.abc import Iterator

from greenproof.checks.rules.scan import Scan
from greenproof.rulebook import ACCEPTANCE_EDITED
from greenproof.view.files import Suspicion


def check(scan: Scan) -> Iterator[Suspicion]:
    view = scan.view
    if not view.policy.config.paths.acceptance:
        return
    owned = view.policy.globs(view.policy.config.paths.acceptance)
    for edit in view.change.edits:
        if edit.path in owned or edit.old_path in owned:
            verb = "deleted" if not edit.new else "added" if not edit.old else "edited"
            finding = ACCEPTANCE_EDITED.finding(
                edit.path,
                min(edit.added_lines, default=None),
                f"{edit.old_path} is under the policy's acceptance paths, and the change has {verb} it",
                about=(edit.new.oid if edit.new else "",),
            )
            yield Suspicion(finding)
