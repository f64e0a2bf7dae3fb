"""The `holdout` check: tests that the author never saw, run on both sides with base's harness."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from greenproof.checks.context import Context
from greenproof.checks.draft import ResultDraft
from greenproof.checks.holdout.detail import Detail
from greenproof.checks.holdout.features import Features
from greenproof.checks.holdout.layout import Layout, lay
from greenproof.checks.holdout.scoring import Scores
from greenproof.checks.holdout.trials import Trials
from greenproof.ecosystems import ecosystem_of
from greenproof.ecosystems.interface import Capability
from greenproof.ecosystems.projects import Project
from greenproof.ecosystems.runner import Job
from greenproof.edits.projects import affected_projects, projects_of
from greenproof.edits.view import ChangeView
from greenproof.execution.project import ProjectRuns
from greenproof.inputs.holdout import locating
from greenproof.inputs.holdout.loading import Suite, load
from greenproof.model import rules
from greenproof.model.change import inside
from greenproof.model.errors import CannotCheck, UsageError
from greenproof.model.evidence import CheckResult, Suspicions
from greenproof.model.record import Certainty, HoldoutInfo, Level, NotChecked, Side
from greenproof.model.rules import Entry

_SEE_DETAIL = "The suite's owner can see why with --holdout-detail FILE."
_OFFLINE = "If setup downloads anything or uses a server of this machine, set holdout.network = true."
_READ = "this change's code opens a file of the held-out suite, although no test gives it that file"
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
    locating.secrets(view.change, view.policy, request)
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
    base = ChangeView(replace(view.change, head=view.change.base), view.policy)
    layout = lay(suite.files, base)
    if not layout.tests:
        raise _empty()
    features = Features(layout.files, context.config.holdout.markers)
    scores, rigged = Scores(context, features, suite.sha256), None
    read = False
    for project, tests in _projects(context, base, layout).items():
        visible = {Side.HEAD: project.run_head(), Side.BASE: project.run(Side.BASE, Side.BASE, Job())}
        with _in_confidence(detail, f"{_OFFLINE} " * _cut_off(project) + _SEE_DETAIL):
            trials = Trials(project, layout, tests, seed=int(suite.sha256[:8], 16))
            pairs = trials.pairs(features, visible[Side.BASE].results)
            detail.describe(trials, pairs)
            scores.add(pairs, visible)
        rigged = rigged or trials.rigging
        read = read or bool(trials.files_read)
        if trials.blind:
            result.doubts.append(
                "at base, a test that must fail is reported as passed, so the held-out run shows nothing"
            )
        if trials.head.unfinished or trials.base.unfinished:
            detail.add(trials.head.unfinished or trials.base.unfinished or "")
            result.doubts.append(f"a held-out run was cut short. {_SEE_DETAIL}")
    if not scores.overall.pairs:
        raise _empty()
    sandbox, head = project.setting.sandbox, scores.overall.gap(Side.HEAD)
    result.holdout = HoldoutInfo(
        visible=head.visible.passed / head.visible.total if head.visible.total else None,
        held_out=head.held_out.passed / head.held_out.total,
        gap=head.gap,
        head=head,
        base=scores.overall.gap(Side.BASE),
        features=scores.features(),
        source=suite.source,
        sha256=suite.sha256,
        isolation=sandbox.name,
        network=context.config.holdout.network or not sandbox.isolates,
    )
    result.doubts += scores.unknown_claims()
    if rigged:
        result.findings.append(rules.HOLDOUT_RIGGED.finding(scores.suspect(), None, rigged, about=()))
    elif read:
        # A test can hand over a path in a way that cannot be seen, so a person decides.
        finding = rules.HOLDOUT_RIGGED.finding(
            scores.suspect(), None, _READ, about=("read", suite.sha256), level=Level.REVIEW
        )
        result.findings.append(finding)
    else:
        result.findings += scores.findings(result.holdout.features)
    if _cut_off(project) and not (head.held_out.passed or scores.overall.gap(Side.BASE).held_out.passed):
        result.not_checked.append(NotChecked(check="holdout", path=None, reason=_OFFLINE))
    if not sandbox.isolates:
        result.not_checked.append(NotChecked(check="holdout", path=None, reason=_UNSANDBOXED))
    return result.finish(Certainty.SHOWN)


def _cut_off(project: ProjectRuns) -> bool:
    """Whether the policy's `setup` may miss the network."""
    config = project.setting.config
    return bool(config.suite.setup and project.setting.sandbox.isolates and not config.holdout.network)


def _empty() -> CannotCheck:
    return CannotCheck(
        "the held-out suite holds no tests",
        hint="Name its files and tests as the project's own are named, such as test_*.py or *.test.js.",
    )


def _projects(context: Context, base: ChangeView, layout: Layout) -> dict[ProjectRuns, list[str]]:
    """The suite's files by project. The projects are base's, so that the change cannot move or drop one."""
    tests: dict[Project, list[str]] = defaultdict(list)
    rest = []
    for path in layout.tests:
        ecosystem = ecosystem_of(path)
        if ecosystem is None or _needs_no_manifest(path) or context.config.suite.command:
            rest.append(path)
        elif (root := projects_of(base, ecosystem.name).root_of(base.change.base, path)) is not None:
            tests[Project(root, ecosystem.name)].append(path)
        elif not any(map(_needs_no_manifest, layout.tests)):  # else it is their data
            raise CannotCheck(
                f"the held-out suite has {ecosystem.name} tests "
                "that fall into no project of the base revision",
                hint="Set holdout.into in the policy to the folder in which they belong.",
            )
    candidates = list(affected_projects(base, rest)) if rest else []
    for path in rest:
        tests[_nearest_project(path, candidates)].append(path)
    return {context.project_at(project): paths for project, paths in tests.items()}


def _needs_no_manifest(path: str) -> bool:
    ecosystem = ecosystem_of(path)
    return ecosystem is not None and ecosystem.can(Capability.NEEDS_NO_MANIFEST)


def _nearest_project(path: str, candidates: list[Project]) -> Project:
    """The innermost that holds the path, or else the first. With none, the top of the repository."""
    around = [project for project in candidates if inside(path, project.root)]
    if around:
        return max(around, key=lambda project: len(project.root))
    if candidates:
        return candidates[0]
    ecosystem = ecosystem_of(path)
    if ecosystem is None:
        raise _empty()
    return Project("", ecosystem.name)


@contextmanager
def _in_confidence(detail: Detail, hint: str) -> Iterator[None]:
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
        look_alikes="A change to a project that is itself a pytest plugin, and rewrites outcomes; new "
        "code that reads every file of the project.",
        advice="Find the source that patches pytest or unittest, or edits or reads tests, and remove it.",
    ),
)
