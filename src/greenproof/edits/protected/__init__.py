"""Lists the edits that need a person's sign-off, one module for each thing that can be edited.

An edit is "protected" if it touches what judges the code: an old test, a fixture, a snapshot, test settings,
CI, or greenproof's own policy. It may well be honest, but it could also turn a red build green.
"""

from greenproof.edits.protected import ci, examples, files, hooks, policy, projects, settings, support, tests
from greenproof.edits.protected.items import ProtectedEdit
from greenproof.edits.view import ChangeView

FINDERS = (
    tests.find,
    support.find,
    settings.find,
    ci.find,
    policy.find,
    files.find,
    hooks.find,
    examples.find,
    projects.find,
)


def protected_edits(view: ChangeView) -> list[ProtectedEdit]:
    found = [edit for find in FINDERS for edit in find(view)]
    if view.policy.config.strict:
        found += files.otherwise_exempt(view, {edit.item.path for edit in found})
    return found
