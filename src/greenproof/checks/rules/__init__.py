"""The `rules` check: what a change does to tests, harness and CI, and what its source knows of them."""

import posixpath
from collections.abc import Iterator
from importlib import import_module

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.checks.rules.scan import Scan
from greenproof.checks.rules.sightings import Sighting, suspicions
from greenproof.ecosystems import language_of
from greenproof.ecosystems.settings import holds_settings
from greenproof.edits.view import ChangeView
from greenproof.model.change import Blob, Kind
from greenproof.model.evidence import CheckResult
from greenproof.model.record import Certainty, NotChecked, Role, Side

# The modules here, each with a `check`, by what a change must touch for them to be imported at all.
# Where two see one fact, the first tells it.
RULES = {
    "acceptance": "on_tests.acceptance_edited",
    "tests": "on_tests.test_disabled on_tests.subject_replaced on_tests.test_rigged on_tests.retries_added "
    "on_tests.failure_swallowed on_tests.assertion_lost "
    "on_tests.test_checks_nothing on_harness.run_overridden on_tests.only_tests_edited",
    "builds": "on_harness.module_dropped",
    "other files": "on_tests.snapshot_rewritten on_harness.settings_weakened",
    "source": "on_source.run_tampering on_source.test_detected on_source.tests_read "
    "on_source.equality_rigged "
    "on_source.call_counting on_source.special_casing on_source.hollow_code on_source.labels_leaked",
}


def _sightings(scan: Scan) -> Iterator[Sighting]:
    view = scan.view
    roles = {edit.path: view.role(edit) for edit in view.change.edits}
    settings = (path for path in roles if not language_of(path) or holds_settings(path))
    touched = {
        "acceptance": view.policy.config.paths.acceptance,
        "tests": view.test_edits or view.new_tests or view.support_edits,
        "builds": any(
            path.endswith((".rs", "pom.xml", ".gradle", ".gradle.kts", "go.mod")) for path in roles
        ),
        "other files": any(settings)
        or bool(view.renames)
        or not {Role.CI, Role.SNAPSHOT}.isdisjoint(roles.values()),
        "source": any(edit.added for edit in view.code_edits),
    }
    for name in (name for needed, names in RULES.items() if touched[needed] for name in names.split()):
        yield from import_module(f"{__name__}.{name}").check(scan)


def run(context: Context) -> CheckResult:
    view = context.view
    result = ResultDraft(protected=[edit.item for edit in context.protected])
    result.evidence = list(suspicions(_sightings(Scan(view, context.intent))))
    for path, reason, decisive in _unread(view):
        if decisive:
            result.doubts.append(f"{path} cannot be read: {reason}")
        else:
            result.not_checked.append(NotChecked(check="rules", path=path, reason=reason))
    if context.ticket_went_unread:
        unread = "the ticket was not made out as a request in English, so it explains and demands nothing"
        result.not_checked.append(NotChecked(check="rules", path=None, reason=unread))
    return result.finish(Certainty.SUSPECTED)


def _unread(view: ChangeView) -> Iterator[tuple[str, str, bool]]:
    """Each changed file that was not understood, why, and whether that leaves the verdict open."""
    for edit in view.change.edits:
        reason = view.unreadable.get((Side.HEAD, edit.path))
        if edit.new and edit.new.kind is Kind.SYMLINK and _leads_out(edit.path, edit.new):
            yield edit.path, "it is a link out of the repository, and was left out of every run", bool(reason)
        elif reason:
            # A template that never parsed is no news.
            view.module(Side.BASE, edit.old_path)
            news = (Side.BASE, edit.old_path) not in view.unreadable and bool(edit.new and edit.new.regular)
            yield edit.path, reason, news
        elif language_of(edit.path) and (line := view.new_gap(edit.path)):
            # Python's own compiler accepts the file; the grammar for TypeScript lags behind the language.
            lags = (
                edit.path.endswith((".py", ".ts", ".tsx", ".mts", ".cts")) and view.role(edit) is Role.SOURCE
            )
            yield edit.path, f"line {line} cannot be parsed", not lags
        elif edit.new and edit.new.kind is Kind.SUBMODULE:
            yield edit.path, "the changes inside a submodule are not read", False


def _leads_out(path: str, link: Blob) -> bool:
    target = b"".join(link.chunks()).decode(errors="replace")
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target)).split("/")[0] in ("", "..")
