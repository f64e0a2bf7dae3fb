"""Sign-off by code owners' reviews on the forge.

The forge is GitHub or GitLab. A matter is something that holds the change back, such as an edited test, and
CODEOWNERS says who must approve its files. A review counts only for what its author saw, so the change is
scanned again as it was then. The ledger holds the open matters, and collects what is granted or refused.
"""

from collections import defaultdict
from collections.abc import Collection
from contextlib import ExitStack, closing
from functools import cache, partial

from greenproof.checks import rules
from greenproof.checks.context import Context
from greenproof.decide.forges.codeowners import CodeOwners
from greenproof.decide.forges.model import Forge, ForgeError, Review
from greenproof.decide.signoff import content
from greenproof.decide.signoff.content import Seen
from greenproof.decide.signoff.ledger import Ledger
from greenproof.decide.verdict import Matter, weigh
from greenproof.edits.view import ChangeView
from greenproof.inputs import sources
from greenproof.model.errors import GitError
from greenproof.model.policy import POLICY_FILE
from greenproof.model.record import Level
from greenproof.model.text import some
from greenproof.system import scratch
from greenproof.system.git import Repository

Owners = tuple[str, ...]  # a group, any one of whom may approve for it


def read(ledger: Ledger, context: Context, forge: Forge) -> None:
    """Enters each review in the ledger. A matter is granted once each group of its owners has approved."""
    needed = _owners_needed(ledger, context.view, forge)
    approved = _approvals_by_group(ledger, context, forge, needed)
    _grant_fully_approved(ledger, needed, approved)
    awaited: set[str] = set()
    for matter in ledger.open:
        for group in needed[matter] - approved[matter].keys():
            awaited.update(group, context.config.sign_off.reviewers)
    ledger.sign_offs.awaited = sorted(awaited)


def _approvals_by_group(
    ledger: Ledger, context: Context, forge: Forge, needed: dict[Matter, set[Owners]]
) -> dict[Matter, dict[Owners, Review]]:
    """For each matter, the first review that approves it for each group. Refusals go into the ledger."""
    all_groups = {group for groups in needed.values() for group in groups}
    approved: dict[Matter, dict[Owners, Review]] = defaultdict(dict)
    for review in forge.reviews():
        try:
            represented = _groups_represented(ledger, context, forge, review, all_groups)
            if not represented:
                continue
            coverage = ledger.coverage(_seen_by_reviewer(context, forge, review), forge.accepted(review))
        except (ForgeError, GitError) as error:
            ledger.refuse(review.by, review.credential, str(error))
            continue
        if coverage.shortfall:
            ledger.refuse(review.by, review.credential, coverage.shortfall)
        for matter in coverage.matters:
            for group in needed[matter] & represented:
                approved[matter].setdefault(group, review)
    return approved


def _grant_fully_approved(
    ledger: Ledger, needed: dict[Matter, set[Owners]], approved: dict[Matter, dict[Owners, Review]]
) -> None:
    granted_by: dict[Review, list[Matter]] = defaultdict(list)
    for matter in ledger.open:
        if approved[matter].keys() == needed[matter]:
            for review in dict.fromkeys(approved[matter].values()):
                granted_by[review].append(matter)
    for review, matters in granted_by.items():
        ledger.grant(review.by, review.credential, review.reason, matters)


def _owners_needed(ledger: Ledger, view: ChangeView, forge: Forge) -> dict[Matter, set[Owners]]:
    owners = CodeOwners.of(view.change.trusted, forge.dialect)
    if owners.fault:
        ledger.refuse(None, forge.dialect, owners.fault)
    # Whoever owns the policy answers for the files that nobody owns. If nobody does, the group is empty,
    # and only the policy's own reviewers can approve for it.
    fallback = owners.groups(view.policy.path or POLICY_FILE) or [()]
    needed: dict[Matter, set[Owners]] = {}
    for matter in ledger.open:
        needed[matter] = set() if matter.paths else set(fallback)
        for path in matter.paths:
            groups = owners.groups(path) if path else []
            needed[matter].update(groups or fallback)
    return needed


def _groups_represented(
    ledger: Ledger, context: Context, forge: Forge, review: Review, groups: Collection[Owners]
) -> set[Owners]:
    """The groups for which a reviewer may approve. If there is none, the ledger is told why."""
    settings = context.config.sign_off
    if review.login.lower() == forge.author().lower() and not settings.self_approval:
        ledger.refuse_author(review.by, review.credential)
        return set()
    is_owner = cache(partial(forge.is_owner, review))
    represented = {group for group in groups if any(map(is_owner, (*settings.reviewers, *group)))}
    if not represented:
        ledger.refuse(review.by, review.credential, _not_an_owner(review, groups))
        return set()
    if not forge.can_write(review):
        ledger.refuse(
            review.by, review.credential, f"{review.by} has no write access, which a code owner needs"
        )
        return set()
    return represented


def _not_an_owner(review: Review, groups: Collection[Owners]) -> str:
    names = sorted({name for group in groups for name in group})
    if not names:
        return "the default branch's CODEOWNERS names no owner for these files, nor for the policy"
    reason = f"{review.by} is not among the code owners ({some(names)})"
    if any("/" in name or not name.startswith("@") for name in names):
        reason += (
            ". If the token cannot see teams, or an owner is an address, list people in sign_off.reviewers"
        )
    return reason


def _seen_by_reviewer(context: Context, forge: Forge, review: Review) -> Seen:
    """Scans the change as it was when the review was given."""
    change = context.view.change
    assert change.checkout and change.base_commit
    base, head = forge.seen(review)
    with ExitStack() as stack:
        repository = stack.enter_context(closing(Repository(change.checkout.root)))
        for commit in filter(None, (head, base)):
            if not repository.commit(commit):
                repository.fetch(commit, *forge.git_login)
        start = repository.merge_base(base or change.base_commit, head)
        if start is None:
            raise GitError(f"the commit that it saw, {head[:10]}, has no history in common with this change")
        folder = stack.enter_context(scratch.temporary())
        then = sources.read(sources.Revisions(change.checkout.root, base=start, head=head), stack, folder)
        view = ChangeView(then, context.view.policy)
        return seen_by_scan(Context(view, context.options, folder, context.progress))


def seen_by_scan(context: Context) -> Seen:
    result = rules.run(context)
    # A note asked nothing of the reviewer, so it is not signed off if it later becomes more.
    findings = [
        finding for finding in weigh(result.findings, context.config) if finding.level is not Level.NOTE
    ]
    fingerprints = {finding.fingerprint for finding in findings}
    fingerprints |= {edit.fingerprint for edit in result.protected}
    return Seen(content.digests(context.view), frozenset(fingerprints))
