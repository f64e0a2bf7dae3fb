"""Finds the sign-offs that count: signed approval files, and code owners' reviews on the forge."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from greenproof.checks import rules
from greenproof.checks.context import Context
from greenproof.decide import forges
from greenproof.decide.forges.codeowners import CodeOwners
from greenproof.decide.forges.model import Forge, ForgeError, Review
from greenproof.decide.signoff import content, keys, migration
from greenproof.decide.signoff.content import Seen
from greenproof.decide.verdict import Matter, weigh
from greenproof.edits.protected.policy import APPROVALS_FOLDER
from greenproof.edits.view import ChangeView
from greenproof.inputs import sources
from greenproof.model.errors import GitError, Unreadable
from greenproof.model.evidence import Suspicions
from greenproof.model.policy import POLICY_FILE
from greenproof.model.record import Approval, Level, Refusal
from greenproof.model.text import some
from greenproof.system import scratch
from greenproof.system.git import Repository

_MOST_FILES = 100
_OWN = "is the author of this change, and the policy does not set sign_off.self_approval"


@dataclass
class SignOffs:
    approvals: list[Approval] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    awaited: list[str] = field(default_factory=list)  # the owners of what is still open


def gather(context: Context, matters: Sequence[Matter], suspicions: Suspicions, ask_forge: bool) -> SignOffs:
    desk = _Desk(context, matters)
    forge = None
    try:
        forge = forges.current() if ask_forge and context.view.change.base_commit else None
        pull_author = forge.author() if forge else None
    except ForgeError as error:
        desk.refuse(None, "forge", f"no review could be read: {error}")
        forge = pull_author = None
    desk.read_files(pull_author, suspicions)
    if forge and desk.open:
        try:
            desk.read_reviews(forge)
        except ForgeError as error:
            desk.refuse(None, forge.dialect, f"no review could be read: {error}")
    return desk.found


def seen_by_scan(context: Context) -> Seen:
    result = rules.run(context)
    # A note asked nothing of the reviewer, so it is not signed off if it later becomes more.
    findings = [f for f in weigh(result.findings, context.config) if f.level is not Level.NOTE]
    marks = {finding.fingerprint for finding in findings} | {edit.fingerprint for edit in result.protected}
    return Seen(content.digests(context.view), frozenset(marks))


def authors(view: ChangeView) -> set[str]:
    """Who made the change, as far as commits say. That can refuse a sign-off, and never grant one."""
    change = view.change
    if not (change.checkout and change.base_commit) or change.source == "patch":
        return set()
    with closing(Repository(change.checkout.root)) as repository:
        tip = change.head_commit or "HEAD"
        paths = ".", f":(exclude){APPROVALS_FOLDER}"
        commits = repository.log("--no-merges", "--full-history", f"{change.base_commit}..{tip}", paths=paths)
        found = {commit.author.rpartition("<")[2].rstrip(">").lower() for commit in commits}
        if change.head_commit is None:
            committed = repository.tree("HEAD")
            if any(
                edit.new != committed.get(edit.path) for edit in change.edits if not content.is_approval(edit)
            ):
                found.add((repository.setting("user.email") or "").lower())
    return found


class _Desk:
    def __init__(self, context: Context, matters: Sequence[Matter]) -> None:
        self._context = context
        self._view = context.view
        self._settings = context.config.sign_off
        self.open = list(matters)
        self.found = SignOffs()

    @cached_property
    def _files(self) -> dict[str, str]:
        return content.digests(self._view)

    def refuse(self, by: str | None, credential: str, reason: str) -> None:
        self.found.refusals.append(Refusal(by=by, credential=credential, reason=reason))

    def _covered(self, seen: Seen, accepted: Sequence[str]) -> tuple[list[Matter], str]:
        """What is open and was seen; and why the rest was not."""
        edited = sorted(
            path
            for path in {*self._files, *seen.files}
            if self._files.get(path) != seen.files.get(path) and not content.is_prose(self._view, path)
        )
        covered: list[Matter] = []
        unnamed: list[Matter] = []
        for matter in self.open:
            same_file = all(self._files.get(path) == seen.files.get(path) for path in matter.paths[:1])
            listed = matter.fingerprint in seen.fingerprints and (matter.is_edit or same_file)
            # What only the runs show may rest on any of the code.
            if listed or (not edited and same_file):
                (covered if matter.name in (None, *accepted) else unnamed).append(matter)
        if len(covered) + len(unnamed) < len(self.open):
            return covered, f"the change has been edited since: {some(edited or self.open[0].paths)}"
        names = ", ".join(dict.fromkeys(str(matter.name) for matter in unnamed))
        how = f"write `greenproof: accept {names}` in the review, or pass `--accept` to `greenproof approve`"
        return covered, f"it does not name {names}; to accept that too, {how}" * bool(unnamed)

    def _grant(self, by: str, credential: str, reason: str, matters: Sequence[Matter]) -> None:
        if matters:
            marks = [matter.fingerprint for matter in matters]
            self.found.approvals.append(
                Approval(by=by, credential=credential, reason=reason, fingerprints=marks)
            )

    def _close(self) -> None:
        done = {mark for approval in self.found.approvals for mark in approval.fingerprints}
        self.open = [matter for matter in self.open if matter.fingerprint not in done]

    def read_files(self, pull_author: str | None, suspicions: Suspicions) -> None:
        change = self._view.change
        # One that was merged before has been used.
        added = [
            edit for edit in change.edits if content.is_approval(edit) and edit.path not in change.trusted
        ]
        if len(added) > _MOST_FILES:
            self.refuse(None, APPROVALS_FOLDER, f"the change adds more than {_MOST_FILES} approvals")
            return
        barred = set() if self._settings.self_approval or not added else authors(self._view)
        barred |= {f"@{pull_author.lower()}"} if pull_author and not self._settings.self_approval else set()
        for edit in added:
            try:
                assert edit.new is not None
                statement, signer, key = keys.verify(edit.new, self._settings.keys)
            except Unreadable as error:
                self.refuse(None, edit.path, error.message)
                continue
            by, credential = signer.names[0], f"ssh:{key}"
            if not barred.isdisjoint(name.lower() for name in signer.names):
                self.refuse(by, credential, f"{by} {_OWN}")
                continue
            signed = migration.current_fingerprints(statement.items, suspicions)
            covered, rest = self._covered(Seen(statement.files, signed), statement.accept)
            self._grant(by, credential, statement.reason, covered)
            self._close()
            if rest:
                self.refuse(by, credential, rest)

    def read_reviews(self, forge: Forge) -> None:
        owners = CodeOwners.of(self._view.change.trusted, forge.dialect)
        if owners.fault:
            self.refuse(None, forge.dialect, owners.fault)
        # Whoever owns the policy answers for the files that nobody owns.
        fallback = owners.groups(self._view.policy.path or POLICY_FILE) or [()]
        groups = {
            matter: {
                group for path in matter.paths or [""] for group in (path and owners.groups(path)) or fallback
            }
            for matter in self.open
        }
        met: dict[Matter, dict[tuple[str, ...], Review]] = defaultdict(dict)
        for review in forge.reviews():
            try:
                for matter, group in self._weigh(forge, review, groups):
                    met[matter].setdefault(group, review)
            except (ForgeError, GitError) as error:
                self.refuse(review.by, review.credential, str(error))
        whole = [matter for matter in self.open if met[matter].keys() == groups[matter]]
        for review in dict.fromkeys(review for matter in whole for review in met[matter].values()):
            mine = [matter for matter in whole if review in met[matter].values()]
            self._grant(review.by, review.credential, review.reason, mine)
        self._close()
        lacking = (group for matter in self.open for group in groups[matter] - met[matter].keys())
        self.found.awaited = sorted(
            {name for group in lacking for name in (*group, *self._settings.reviewers)}
        )

    def _weigh(
        self, forge: Forge, review: Review, groups: dict[Matter, set[tuple[str, ...]]]
    ) -> Iterator[tuple[Matter, tuple[str, ...]]]:
        """Each matter that the review covers, with each group of owners for which it speaks."""

        def refuse(reason: str) -> None:
            self.refuse(review.by, review.credential, reason)

        if review.login.lower() == forge.author().lower() and not self._settings.self_approval:
            return refuse(f"{review.by} {_OWN}")
        is_owner = cache(partial(forge.is_owner, review))
        wanted = set().union(*groups.values())
        speaks = {group for group in wanted if any(map(is_owner, (*self._settings.reviewers, *group)))}
        if not speaks:
            return refuse(_not_an_owner(review, wanted))
        if not forge.can_write(review):
            return refuse(f"{review.by} has no write access, which a code owner needs")
        covered, rest = self._covered(self._seen_at(forge, review), forge.accepted(review))
        if rest:
            refuse(rest)
        yield from ((matter, group) for matter in covered for group in groups[matter] & speaks)

    def _seen_at(self, forge: Forge, review: Review) -> Seen:
        change = self._view.change
        assert change.checkout and change.base_commit
        base, head = forge.seen(review)
        with ExitStack() as stack:
            repository = stack.enter_context(closing(Repository(change.checkout.root)))
            for commit in filter(None, (head, base)):
                if not repository.commit(commit):
                    repository.fetch(commit, *forge.git_login)
            start = repository.merge_base(base or change.base_commit, head)
            if start is None:
                raise GitError(
                    f"the commit that it saw, {head[:10]}, has no history in common with this change"
                )
            folder = stack.enter_context(scratch.temporary())
            then = sources.read(sources.Revisions(change.checkout.root, base=start, head=head), stack, folder)
            view = ChangeView(then, self._view.policy)
            return seen_by_scan(Context(view, self._context.options, folder, self._context.progress))


def _not_an_owner(review: Review, groups: set[tuple[str, ...]]) -> str:
    names = sorted({name for group in groups for name in group})
    if not names:
        return "the default branch's CODEOWNERS names no owner for these files, nor for the policy"
    unsure = any("/" in name or not name.startswith("@") for name in names)
    hint = ". If the token cannot see teams, or an owner is an address, list people in sign_off.reviewers"
    return f"{review.by} is not among the code owners ({some(names)}){hint * unsure}"
