"""Sign-off by the signed approval files that a change adds.

`greenproof approve` writes such a file, signed with an SSH key. It counts if the policy lists the key, and
only for what has not been edited since. Authors may not approve their own change unless the policy says so.
"""

from contextlib import closing

from greenproof.decide.signoff import content, keys, migration
from greenproof.decide.signoff.content import Seen
from greenproof.decide.signoff.ledger import Ledger
from greenproof.edits.protected.policy import APPROVALS_FOLDER
from greenproof.edits.view import ChangeView
from greenproof.model.errors import Unreadable
from greenproof.model.evidence import Suspicions
from greenproof.system.git import Repository

_MOST_FILES = 100


def read(ledger: Ledger, view: ChangeView, pull_author: str | None, suspicions: Suspicions) -> None:
    """Enters each file in the ledger, as granted or refused."""
    change, settings = view.change, view.policy.config.sign_off
    # One that was merged before has been used.
    added = [edit for edit in change.edits if content.is_approval(edit) and edit.path not in change.trusted]
    if not added:
        return
    if len(added) > _MOST_FILES:
        ledger.refuse(None, APPROVALS_FOLDER, f"the change adds more than {_MOST_FILES} approvals")
        return
    barred = set()
    if not settings.self_approval:
        barred = authors(view)
        if pull_author:
            barred.add(f"@{pull_author.lower()}")
    for edit in added:
        assert edit.new is not None
        try:
            statement, signer, key_fingerprint = keys.verify(edit.new, settings.keys)
        except Unreadable as error:
            ledger.refuse(None, edit.path, error.message)
            continue
        by, credential = signer.names[0], f"ssh:{key_fingerprint}"
        if any(name.lower() in barred for name in signer.names):
            ledger.refuse_author(by, credential)
            continue
        fingerprints = migration.current_fingerprints(statement.items, suspicions)
        coverage = ledger.coverage(Seen(statement.files, fingerprints), statement.accept)
        ledger.grant(by, credential, statement.reason, coverage.matters)
        if coverage.shortfall:
            ledger.refuse(by, credential, coverage.shortfall)


def authors(view: ChangeView) -> set[str]:
    """The addresses of those who made the change. They can refuse a sign-off, and never grant one."""
    change = view.change
    if not (change.checkout and change.base_commit) or change.source == "patch":
        return set()
    with closing(Repository(change.checkout.root)) as repository:
        tip = change.head_commit or "HEAD"
        paths = ".", f":(exclude){APPROVALS_FOLDER}"
        commits = repository.log("--no-merges", "--full-history", f"{change.base_commit}..{tip}", paths=paths)
        addresses = {commit.author.rpartition("<")[2].rstrip(">").lower() for commit in commits}
        if change.head_commit is None:  # edits that are not committed are the local user's
            committed = repository.tree("HEAD")
            edits = [edit for edit in change.edits if not content.is_approval(edit)]
            if any(edit.new != committed.get(edit.path) for edit in edits):
                addresses.add((repository.setting("user.email") or "").lower())
    return addresses
