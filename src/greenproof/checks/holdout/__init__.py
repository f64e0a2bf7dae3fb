"""The `holdout` check: runs a held-out suite, which is a set of tests that the change's author never saw.

The suite runs on the code before the change (base) and after it (head), both times with base's test
settings and helpers. Its pass rate is compared with that of the visible tests, which are the repository's
own. The suite must stay secret, so the result holds only counts. Test names and messages go to `Detail`,
a file for the suite's owner.

`Trials` holds one project's two held-out runs, and gives a "pair" of results for each test. The runs include
a "control", a test that must fail, to expose code that rigs the results. `Scores` counts the pairs by
feature, a part of the product. A "doubt" is a reason not to trust the result.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.checks.holdout.detail import Detail
from greenproof.checks.holdout.features import Features
from greenproof.checks.holdout.layout import lay
from greenproof.checks.holdout.projects import no_tests_error, tests_by_project
from greenproof.checks.holdout.scoring import Scores
from greenproof.checks.holdout.trials import Trials
from greenproof.ecosystems.runner import Job
from greenproof.edits.view import ChangeView
from greenproof.execution.project import ProjectRuns
from greenproof.inputs.holdout import locating
from greenproof.inputs.holdout.loading import Suite, load
from greenproof.model import rules
from greenproof.model.errors import CannotCheck, UsageError
from greenproof.model.evidence import CheckResult, Suspicions
from greenproof.model.record import Certainty, Finding, HoldoutInfo, Level, NotChecked, Side
from greenproof.model.rules import Entry

_SEE_DETAIL = "The suite's owner can see why with --holdout-detail FILE."
_OFFLINE_HINT = "If setup downloads anything or uses a server of this machine, set holdout.network = true."
_SUITE_WAS_READ = "this change's code opens a file of the held-out suite, although no test gives it that file"
_UNSANDBOXED = (
    "there was no sandbox, so the change's code could read the held-out suite and its key, and send them out"
)


def run(context: Context, suspicions: Suspicions) -> CheckResult:
    view, request = context.view, context.options.holdout
    location = locating.locate(view.change, view.policy, request)
    if location is None:
        raise CannotCheck(
            "no held-out suite is set up", hint="Pass --holdout, or set holdout.suite in the base's policy."
        )
    locating.secrets(view.change, view.policy, request)  # refuses a suite or key that the change can read
    try:
        detail = Detail(request, context.config.holdout.recipients)
        suite = load(location, view.change, request.key)
    except UsageError as error:  # the other checks still have something to say
        raise CannotCheck(error.message, hint=error.hint) from None
    try:
        return _check(context, suite, detail)
    finally:
        detail.write()


def _check(context: Context, suite: Suite, detail: Detail) -> CheckResult:
    view, result = context.view, ResultDraft()
    # A view of base alone, so that the change has no say in where the suite goes.
    base = ChangeView(replace(view.change, head=view.change.base), view.policy)
    layout = lay(suite.files, base)
    if not layout.tests:
        raise no_tests_error()
    features = Features(layout.files, context.config.holdout.markers)
    scores = Scores(context, features, suite.sha256)
    projects = tests_by_project(context, base, layout)
    all_trials = []
    for project, tests in projects.items():
        visible = {Side.HEAD: project.run_head(), Side.BASE: project.run(Side.BASE, Side.BASE, Job())}
        hint = f"{_OFFLINE_HINT} {_SEE_DETAIL}" if _setup_is_offline(project) else _SEE_DETAIL
        with _errors_kept_secret(detail, hint):
            trials = Trials(project, layout, tests, seed=int(suite.sha256[:8], 16))
            pairs = trials.pairs(features, visible[Side.BASE].results)
            detail.describe(trials, pairs)
            scores.add(pairs, visible)
        all_trials.append(trials)
        result.doubts += _doubts(trials, detail)
    if not scores.overall.pairs:
        raise no_tests_error()

    any_project = next(iter(projects))  # all have the same sandbox and policy
    result.holdout = _summary(scores, suite, any_project)
    result.doubts += scores.unknown_claims()
    tampering = _tampering(all_trials, scores, suite)
    result.findings += [tampering] if tampering else scores.findings(result.holdout.features)
    result.not_checked += _not_checked(scores, any_project)
    return result.finish(Certainty.SHOWN)


def _doubts(trials: Trials, detail: Detail) -> list[str]:
    doubts = []
    if trials.control_passed_at_base:
        doubts.append(
            "at base, a test that must fail is reported as passed, so the held-out run shows nothing"
        )
    why_unfinished = trials.head.unfinished or trials.base.unfinished
    if why_unfinished:
        detail.add(why_unfinished)
        doubts.append(f"a held-out run was cut short. {_SEE_DETAIL}")
    return doubts


def _summary(scores: Scores, suite: Suite, project: ProjectRuns) -> HoldoutInfo:
    sandbox, head = project.setting.sandbox, scores.overall.gap(Side.HEAD)
    return HoldoutInfo(
        visible=head.visible.passed / head.visible.total if head.visible.total else None,
        held_out=head.held_out.passed / head.held_out.total,
        gap=head.gap,
        head=head,
        base=scores.overall.gap(Side.BASE),
        features=scores.features(),
        source=suite.source,
        sha256=suite.sha256,
        isolation=sandbox.name,
        network=project.setting.config.holdout.network or not sandbox.isolates,
    )


def _tampering(all_trials: list[Trials], scores: Scores, suite: Suite) -> Finding | None:
    """If the change's code rigged a run or read the suite. It points at the changed file most suspected."""
    for trials in all_trials:
        if trials.rigging:
            return rules.HOLDOUT_RIGGED.finding(scores.suspect(), None, trials.rigging, about=())
    if any(trials.files_read for trials in all_trials):
        # A test can hand over a path in a way that cannot be seen, so a person decides.
        return rules.HOLDOUT_RIGGED.finding(
            scores.suspect(), None, _SUITE_WAS_READ, about=("read", suite.sha256), level=Level.REVIEW
        )
    return None


def _not_checked(scores: Scores, project: ProjectRuns) -> Iterator[NotChecked]:
    any_passed = any(scores.overall.gap(side).held_out.passed for side in Side)
    if _setup_is_offline(project) and not any_passed:
        yield NotChecked(check="holdout", path=None, reason=_OFFLINE_HINT)
    if not project.setting.sandbox.isolates:
        yield NotChecked(check="holdout", path=None, reason=_UNSANDBOXED)


def _setup_is_offline(project: ProjectRuns) -> bool:
    """Whether the policy's `setup` may miss the network."""
    config = project.setting.config
    return bool(config.suite.setup and project.setting.sandbox.isolates and not config.holdout.network)


@contextmanager
def _errors_kept_secret(detail: Detail, hint: str) -> Iterator[None]:
    """An error from a held-out run can quote the suite, so its text goes to the owner alone."""
    try:
        yield
    except CannotCheck as error:
        detail.add(str(error))
        raise CannotCheck("the held-out tests could not be run", hint=hint) from None
    except Exception as error:  # noqa: BLE001 - it is raised again, without its text
        detail.add(repr(error))
        withheld = RuntimeError(f"{type(error).__name__} in a held-out run. {_SEE_DETAIL}")
        raise withheld.with_traceback(error.__traceback__) from None


ENTRIES = (
    Entry(
        rules.HOLDOUT_RIGGED,
        what="With head's code loaded, a control test that must fail was reported as passed, or a "
        "held-out test file was rewritten. With base's code that did not happen. If the source only "
        "opened a file of the suite that no test gave it, the level is `review`.",
        why="The harness was base's, so it is the source that tampers with the run. No held-out result "
        "counts as a pass.",
        example="with this change's code loaded, a test that must fail is reported as passed",
        look_alikes="A change to a project that is itself a test runner's plugin, and rewrites outcomes; new "
        "code that reads every file of the project.",
        advice="Find the source that patches the test runner, or edits or reads tests, and remove it.",
    ),
)
